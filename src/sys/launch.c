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

void hwt_sys_begin_supervising(void)
{
    if (launcher.supervising)
        return;
    launcher.supervising = true;

    sigemptyset(&launcher.watched);
    sigaddset(&launcher.watched, SIGCHLD);
    hwt_sys_add_interruptions(&launcher.watched);

    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &launcher.watched, &launcher.old_mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

char *const *hwt_sys_environment_with(struct pool *pool, const char *setting)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **settings = POOL_ARRAY(pool, char *, count + 2);
    if (!settings)
        return nullptr;

    settings[0] = (char *)(uintptr_t)setting;
    for (size_t i = 0; i < count; i++)
        settings[i + 1] = environ[i];
    return settings;
}

int hwt_sys_execute(char *const *arguments, const struct surroundings *surroundings)
{
    int failure = surroundings ? hwt_sys_redirect(surroundings) : 0;
    if (failure)
        return failure;
    if (launcher.limit_raised)
        setrlimit(RLIMIT_NOFILE, &launcher.old_limit);
    if (launcher.supervising)
        sigprocmask(SIG_SETMASK, &launcher.old_mask, nullptr);

    bool has_environment = surroundings && surroundings->environment;
    execvpe(arguments[0], arguments, has_environment ? surroundings->environment : environ);
    return errno;
}

/* posix_spawn cannot restore a limit, and resets every signal one by one, which shows in the time of a run.
 * vfork is safe here because the child makes only system calls, and our one handler touches nothing
 * in a child. */
int hwt_sys_spawn(char *const *arguments, const struct surroundings *surroundings)
{
    /* The child shares our memory until its exec, and so can leave its errno here. */
    volatile int exec_errno = 0;
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions)
    if (child == 0) {
        exec_errno = hwt_sys_execute(arguments, surroundings); // NOLINT(clang-analyzer-unix.Vfork)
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

static void decode_status(int wait_status, int *status, int *signal)
{
    *signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    *status = *signal ? STATUS_SIGNAL_BASE + *signal : WEXITSTATUS(wait_status);
}

void hwt_sys_reap(int child, int *status, int *signal)
{
    int wait_status = 0;
    while (waitpid(child, &wait_status, 0) < 0 && errno == EINTR)
        continue;
    decode_status(wait_status, status, signal);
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
        decode_status(wait_status, status, signal);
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

/* As sigtimedwait. */
static int next_signal(bool has_deadline, uint64_t deadline, siginfo_t *info)
{
    struct timespec timeout = time_until(deadline);
    if (!hwt_sys_has_drains())
        return sigtimedwait(&launcher.watched, info, has_deadline ? &timeout : nullptr);

    while (!hwt_sys_drain(&launcher.watched, has_deadline ? &timeout : nullptr))
        timeout = time_until(deadline);
    return sigtimedwait(&launcher.watched, info, &(struct timespec){});
}

/* False if the signal was not meant for us. */
static bool take_interruption(int child, const siginfo_t *info)
{
    /* The terminal signals the whole process group, in which a script's background jobs ignore it. */
    bool from_terminal = info->si_code == SI_KERNEL;
    bool is_ignored = hwt_sys_ignores(info->si_signo);
    if (from_terminal && is_ignored)
        return false;

    /* The child ignores what we do. */
    hwt_sys_note_interruption(info->si_signo);
    if (child > 0 && !from_terminal)
        kill(child, is_ignored ? SIGTERM : info->si_signo);
    return true;
}

int hwt_sys_look_for_interruption(void)
{
    sigset_t interruptions = launcher.watched;
    sigdelset(&interruptions, SIGCHLD);

    siginfo_t info;
    if (launcher.supervising && sigtimedwait(&interruptions, &info, &(struct timespec){}) > 0)
        take_interruption(0, &info);
    return hwt_sys_interruption();
}

bool hwt_sys_wait(int child, int64_t timeout_ns, int *status, int *signal)
{
    uint64_t deadline = hwt_sys_now() + (uint64_t)timeout_ns;
    for (;;) {
        siginfo_t info;
        int received = next_signal(timeout_ns != FOREVER, deadline, &info);
        if (received < 0 && errno == EAGAIN)
            return false;

        if (received == SIGCHLD && reap(child, status, signal))
            return true;
        if (received > 0 && received != SIGCHLD && take_interruption(child, &info))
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
