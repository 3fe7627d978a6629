/* Starts a program with vfork, and waits for it with sigtimedwait, so that no signal needs a handler. */
#include "sys/launch.h"

#include "base/units.h"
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

/* Exit statuses as a shell gives them. */
enum { STATUS_EXEC_FAILED = 127, STATUS_SIGNAL_BASE = 128 };

static struct {
    bool limit_raised;
    struct rlimit old_limit;
    bool supervising;
    sigset_t watched;
    sigset_t old_mask;
    int interruption;
    struct peaks peaks;
} launcher;

void hwt_sys_raise_descriptor_limit(void)
{
    if (launcher.limit_raised)
        return;
    if (getrlimit(RLIMIT_NOFILE, &launcher.old_limit) < 0)
        return;

    rlim_t highest = launcher.old_limit.rlim_max;
    if (launcher.old_limit.rlim_cur == highest)
        return;

    struct rlimit raised = {.rlim_cur = highest, .rlim_max = highest};
    launcher.limit_raised = setrlimit(RLIMIT_NOFILE, &raised) == 0;
}

/* Under nohup a hang-up is ignored, and must stay so. */
static bool should_watch(int interruption)
{
    if (interruption != SIGHUP)
        return true;

    struct sigaction action;
    if (sigaction(SIGHUP, nullptr, &action) < 0)
        return false;
    return action.sa_handler != SIG_IGN;
}

void hwt_sys_begin_supervising(void)
{
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    if (launcher.supervising)
        return;
    launcher.supervising = true;

    sigemptyset(&launcher.watched);
    sigaddset(&launcher.watched, SIGCHLD);
    for (size_t i = 0; i < LENGTH(interruptions); i++)
        if (should_watch(interruptions[i]))
            sigaddset(&launcher.watched, interruptions[i]);

    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &launcher.watched, &launcher.old_mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int hwt_sys_interruption(void)
{
    return launcher.interruption;
}

static void silence_standard_streams(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;

    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(null, stream);
}

int hwt_sys_execute(char *const *arguments, bool quiet)
{
    if (quiet)
        silence_standard_streams();
    if (launcher.limit_raised)
        setrlimit(RLIMIT_NOFILE, &launcher.old_limit);
    if (launcher.supervising)
        sigprocmask(SIG_SETMASK, &launcher.old_mask, nullptr);

    execvp(arguments[0], arguments);
    return errno;
}

/* posix_spawn cannot restore a limit, and resets every signal one by one, which shows in the time of a run.
 * vfork is safe here because the child makes only system calls, and this process has no signal handlers. */
int hwt_sys_spawn(char *const *arguments, bool quiet)
{
    /* The child shares our memory until its exec, and so can leave its errno here. */
    volatile int exec_errno = 0;
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions)
    if (child == 0) {
        exec_errno = hwt_sys_execute(arguments, quiet); // NOLINT(clang-analyzer-unix.Vfork)
        _exit(STATUS_EXEC_FAILED);
    }

    if (child < 0)
        return -errno;
    if (exec_errno) {
        waitpid(child, nullptr, 0);
        return -exec_errno;
    }
    return child;
}

/* An empty directory in the list stands for the program's name as it is. */
int hwt_sys_find_program(const char *program, char path[PATH_MAX])
{
    int failure = -ENOENT;
    const char *directories = getenv("PATH");
    if (strchr(program, '/'))
        directories = "";
    else if (!directories)
        directories = "/bin:/usr/bin";

    for (;;) {
        const char *end = strchrnul(directories, ':');
        int length = (int)(end - directories);
        snprintf(path, PATH_MAX, "%.*s%s%s", length, directories, length ? "/" : "", program);
        struct stat status;
        if (stat(path, &status) == 0) {
            if (S_ISREG(status.st_mode) && access(path, X_OK) == 0)
                return 0;
            failure = -EACCES;
        }

        if (!*end)
            return failure;
        directories = end + 1;
    }
}

bool hwt_sys_exec_drops_counters(const char *program)
{
    char path[PATH_MAX];
    struct stat status;
    if (hwt_sys_find_program(program, path) < 0 || stat(path, &status) < 0)
        return false;

    bool gains_capabilities = geteuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0;
    if ((status.st_mode & S_ISUID) && status.st_uid != geteuid())
        return true;
    if ((status.st_mode & S_ISGID) && status.st_gid != getegid())
        return true;
    if (gains_capabilities)
        return true;

    /* A program that we may run but not read makes its process unreadable to us too. */
    return access(path, R_OK) < 0;
}

static void note_peak(uint64_t *peak, const struct rusage *usage)
{
    uint64_t bytes = (uint64_t)usage->ru_maxrss * 1024;
    if (bytes > *peak)
        *peak = bytes;
}

struct peaks hwt_sys_take_peaks(void)
{
    struct peaks peaks = launcher.peaks;
    launcher.peaks = (struct peaks){};
    return peaks;
}

/* Reaps every child that has ended, and gives true if `child` was one. The others are adopted orphans, whose
 * usage the kernel adds to that of our children when they are reaped. */
static bool reap(int child, int *status, int *signal)
{
    bool ended = false;
    for (;;) {
        int wait_status = 0;
        struct rusage usage;
        pid_t reaped = wait4(-1, &wait_status, WNOHANG, &usage);
        if (reaped <= 0)
            return ended;

        note_peak(reaped == child ? &launcher.peaks.of_child : &launcher.peaks.of_orphans, &usage);
        if (reaped != child)
            continue;

        ended = true;
        if (WIFSIGNALED(wait_status)) {
            *signal = WTERMSIG(wait_status);
            *status = STATUS_SIGNAL_BASE + *signal;
        } else {
            *signal = 0;
            *status = WEXITSTATUS(wait_status);
        }
    }
}

static struct timespec time_until(uint64_t deadline)
{
    int64_t left = (int64_t)(deadline - hwt_sys_now());
    if (left < 0)
        left = 0;

    return (struct timespec){.tv_sec = (time_t)(left / NS_PER_SECOND),
                             .tv_nsec = (long)(left % NS_PER_SECOND)};
}

bool hwt_sys_wait(int child, int64_t timeout_ns, int *status, int *signal)
{
    uint64_t deadline = hwt_sys_now() + (uint64_t)timeout_ns;
    for (;;) {
        struct timespec timeout = time_until(deadline);
        siginfo_t info;
        int received = sigtimedwait(&launcher.watched, &info, timeout_ns == FOREVER ? nullptr : &timeout);
        if (received < 0 && errno == EAGAIN)
            return false;
        if (received < 0)
            continue;

        if (received == SIGCHLD) {
            if (reap(child, status, signal))
                return true;
            continue;
        }

        /* The terminal signals the whole process group, so its signal has reached the child already. */
        launcher.interruption = received;
        bool from_terminal = info.si_code == SI_KERNEL;
        if (child > 0 && !from_terminal)
            kill(child, received);
        return false;
    }
}

/* For the process that holds the counters after we exit. If it kept a pipe open too, whoever reads our output
 * would wait for it. */
static void close_all_but_counters(void)
{
    DIR *directory = opendir("/proc/self/fd");
    int listing = directory ? dirfd(directory) : -1;
    if (listing < 0)
        _exit(0);

    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        int descriptor = (int)strtol(entry->d_name, nullptr, 10);
        char target[32] = "";
        if (readlinkat(listing, entry->d_name, target, sizeof target - 1) <= 0)
            continue;

        bool is_counter = strcmp(target, "anon_inode:[perf_event]") == 0;
        if (!is_counter && descriptor != listing)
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

    /* It lingers only once it has let go of the caller's session and working directory. */
    if (setsid() < 0)
        _exit(0);
    if (chdir("/") < 0)
        _exit(0);

    nanosleep(&(struct timespec){.tv_sec = 1}, nullptr);
    _exit(0);
}

bool hwt_sys_own_program(char path[PATH_MAX])
{
    return realpath("/proc/self/exe", path) != nullptr;
}
