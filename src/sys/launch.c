#include "sys/launch.h"

#include "sys/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

static struct {
    bool limit_raised;
    struct rlimit old_limit;
    bool supervising;
    sigset_t watched;
    sigset_t old_mask;
    int interruption;
} launcher;

void hwt_sys_raise_descriptor_limit(void)
{
    if (launcher.limit_raised || getrlimit(RLIMIT_NOFILE, &launcher.old_limit) < 0)
        return;
    struct rlimit raised = {launcher.old_limit.rlim_max, launcher.old_limit.rlim_max};
    launcher.limit_raised =
        raised.rlim_cur != launcher.old_limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0;
}

void hwt_sys_begin_supervising(void)
{
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    if (launcher.supervising)
        return;
    launcher.supervising = true;
    sigemptyset(&launcher.watched);
    sigaddset(&launcher.watched, SIGCHLD);
    for (size_t i = 0; i < LENGTH(interruptions); i++) {
        /* Under nohup a hang-up stays ignored. */
        struct sigaction action;
        if (interruptions[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&launcher.watched, interruptions[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &launcher.watched, &launcher.old_mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int hwt_sys_interruption(void)
{
    return launcher.interruption;
}

static int execute(char *const *arguments, bool quiet)
{
    int null = quiet ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;
    for (int stream = 0; null >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(null, stream);
    if (launcher.limit_raised)
        setrlimit(RLIMIT_NOFILE, &launcher.old_limit);
    if (launcher.supervising)
        sigprocmask(SIG_SETMASK, &launcher.old_mask, NULL);
    execvp(arguments[0], arguments);
    return errno;
}

/* posix_spawn cannot restore a limit, and resets every signal one by one, which shows in the time of a run.
 * The child makes only system calls, and this process has no signal handlers. */
int hwt_sys_spawn(char *const *arguments, bool quiet)
{
    volatile int failure = 0;
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        failure = execute(arguments, quiet); // NOLINT(clang-analyzer-unix.Vfork)
        _exit(127);
    }
    if (child < 0)
        return -errno;
    if (failure)
        waitpid(child, NULL, 0);
    return failure ? -failure : child;
}

static bool find_program(const char *program, char path[PATH_MAX], struct stat *status)
{
    const char *directory = getenv("PATH");
    if (strchr(program, '/'))
        directory = "";
    for (directory = directory ? directory : "/bin:/usr/bin";; directory++) {
        int length = (int)strcspn(directory, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, directory, length ? "/" : "", program);
        if (stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0)
            return true;
        directory += length;
        if (!*directory)
            return false;
    }
}

bool hwt_sys_exec_drops_counters(const char *program)
{
    char path[PATH_MAX];
    struct stat status;
    if (!find_program(program, path, &status))
        return false;
    bool gains_capabilities = geteuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0;
    return ((status.st_mode & S_ISUID) && status.st_uid != geteuid()) ||
           ((status.st_mode & S_ISGID) && status.st_gid != getegid()) || gains_capabilities ||
           access(path, R_OK) < 0;
}

/* Orphans are reaped along the way, which books their usage as our children's. */
static bool reap(int child, int *status, int *signal)
{
    bool ended = false;
    int word = 0;
    for (pid_t reaped = waitpid(-1, &word, WNOHANG); reaped > 0; reaped = waitpid(-1, &word, WNOHANG)) {
        if (reaped != child)
            continue;
        *signal = WIFSIGNALED(word) ? WTERMSIG(word) : 0;
        *status = *signal ? 128 + *signal : WEXITSTATUS(word);
        ended = true;
    }
    return ended;
}

bool hwt_sys_wait(int child, int64_t timeout_ns, int *status, int *signal)
{
    uint64_t deadline = hwt_sys_now() + (uint64_t)timeout_ns;
    for (;;) {
        int64_t left = (int64_t)(deadline - hwt_sys_now());
        if (left < 0)
            left = 0;
        struct timespec timeout = {(time_t)(left / 1000000000), (long)(left % 1000000000)};
        siginfo_t info;
        int received = sigtimedwait(&launcher.watched, &info, timeout_ns == FOREVER ? NULL : &timeout);
        if (received < 0 && errno == EAGAIN)
            return false;
        if (received == SIGCHLD && reap(child, status, signal))
            return true;
        if (received < 0 || received == SIGCHLD)
            continue;
        launcher.interruption = received;
        /* A terminal's signal has reached the child already. */
        if (child > 0 && info.si_code != SI_KERNEL)
            kill(child, received);
        return false;
    }
}

/* A pipe that the holder kept open would make whoever reads our output wait for it. */
static void close_all_but_counters(void)
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        _exit(0);
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        char target[32] = "";
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0 &&
            strcmp(target, "anon_inode:[perf_event]") != 0 && descriptor != dirfd(directory))
            close(descriptor);
    }
    closedir(directory);
}

void hwt_sys_close_after_exit(void)
{
    if (fork() != 0)
        return;
    close_all_but_counters();
    prctl(PR_SET_NAME, "hwtally-close");
    if (setsid() >= 0 && chdir("/") == 0)
        nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
    _exit(0);
}

bool hwt_sys_own_program(char path[PATH_MAX])
{
    return realpath("/proc/self/exe", path) != NULL;
}
