/* Hosts that fork, exec or confine themselves. */
#include "host.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void serve(int calls)
{
    for (int i = 0; i < calls; i++)
        fault_in_region("request", 10);
}

/* 41 requests, from workers that leave in the given way. */
static void run_pool(const char *leaving)
{
    for (int i = 0; i < 4; i++) {
        if (fork() != 0)
            continue;
        serve(10);
        if (strcmp(leaving, "exit") == 0)
            exit(0);
        raise(SIGKILL);
    }
    while (wait(nullptr) > 0)
        continue;
    serve(1);
}

static void become_a_daemon(const char *leaving)
{
    fault_in_region("configure", 10);
    EXPECT(daemon(1, 1) == 0);
    run_pool(leaving);
}

static void die_after_the_pool(const char *)
{
    run_pool("exit");
    raise(SIGKILL);
}

/* The child is inside a call when its parent reports, and goes on once the parent has gone. */
static void outlive_the_parent(const char *)
{
    int ready[2] = {};
    int parent_alive[2] = {};
    char byte = 0;
    EXPECT(pipe(ready) == 0 && pipe(parent_alive) == 0);
    if (fork() != 0) {
        EXPECT(read(ready[0], &byte, 1) == 1);
        return;
    }

    HWTALLY_REGION("serving");
    close(parent_alive[1]);
    serve(30);
    EXPECT(write(ready[1], "", 1) == 1 && read(parent_alive[0], &byte, 1) == 0);
    serve(70);
}

/* The parent leaves once the daemon has served its first calls. The daemon goes on when stdin is closed. */
static void linger_as_a_daemon(const char *)
{
    int served[2] = {};
    char byte = 0;
    EXPECT(pipe(served) == 0);
    serve(3);
    if (fork() != 0) {
        close(served[1]);
        EXPECT(read(served[0], &byte, 1) == 1);
        _exit(0);
    }

    EXPECT(setsid() > 0);
    serve(4);
    EXPECT(write(served[1], "", 1) == 1);
    close(STDOUT_FILENO);
    while (getchar() != EOF)
        continue;
    serve(5);
}

static void exec_again(const char *times)
{
    serve(1);
    if (*times)
        execl("/proc/self/exe", "host", "exec", times + 1, nullptr);
}

/* The worker's parent is gone, so nobody but its next program can report its call. */
static void exec_as_a_daemon(const char *)
{
    serve(1);
    pid_t parent = getpid();
    EXPECT(daemon(1, 1) == 0);
    while (getppid() == parent)
        usleep(1000);
    exec_again("x");
}

static void run_shell(const char *command)
{
    fault_in_region("launcher", 10);
    pid_t child = 0;
    char shell[] = "sh";
    char option[] = "-c";
    char *const words[] = {shell, option, (char *)(uintptr_t)command, nullptr};
    EXPECT(posix_spawnp(&child, shell, nullptr, nullptr, words, environ) == 0);
    wait_for_success(child);
}

static void mark_and_tidy_up(void)
{
    hwtally_region_begin("in the child");
    hwtally_region_end("in the child");
    closefrom(3);
    hwtally_region_begin("tidied up");
    hwtally_region_end("tidied up");
}

/* The first child has no state of its parent's to use, and the second has. */
static void mark_in_vfork(const char *)
{
    for (int i = 0; i < 2; i++) {
        pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions)
        if (child == 0) {
            mark_and_tidy_up(); // NOLINT(clang-analyzer-unix.Vfork)
            _exit(0);
        }
        wait_for_success(child);
        fault_in_region("parent", 1000);
    }
}

static void fork_without_libc(const char *)
{
    serve(1);
    pid_t child = _Fork();
    if (child == 0) {
        serve(2);
        _exit(0);
    }
    wait_for_success(child);
}

static void enter_an_empty_root(const char *)
{
    serve(1);
    EXPECT(chroot("root") == 0 && chdir("/") == 0);
    run_pool("exit");
}

/* This unshare does nothing, but like that of a user namespace it fails if there is another thread. */
static void unshare_after_a_close(const char *events)
{
    hwtally_close(hwtally_open(events, HWTALLY_THREAD, nullptr));
    serve(1);
    EXPECT(unshare(CLONE_THREAD) == 0);
}

static void *serve_once(void *unused)
{
    serve(1);
    return unused;
}

static void forbid_perf(void)
{
    EXPECT(filter_system_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW));
}

static void exec_under_a_filter(const char *command)
{
    forbid_perf();
    execlp("sh", "sh", "-c", command, nullptr);
}

static void exec_without_system_call(unsigned number, const char *command)
{
    EXPECT(filter_system_call(number, SECCOMP_RET_ERRNO | ENOSYS, SECCOMP_RET_ALLOW));
    execlp("sh", "sh", "-c", command, nullptr);
}

static void exec_without_attributes(const char *command)
{
    EXPECT(filter_system_call(SYS_getxattr, SECCOMP_RET_ERRNO | ENOSYS, SECCOMP_RET_ALLOW));
    exec_without_system_call(SYS_fsetxattr, command);
}

static void exec_without_listing(const char *command)
{
    exec_without_system_call(SYS_getdents64, command);
}

/* A report is written whole, and fails only when it is to be given a name. */
static void exec_without_linking(const char *command)
{
    exec_without_system_call(SYS_linkat, command);
}

/* The first filter is harmless, so what was learnt under it must not be trusted under the second. */
static void add_filters(const char *)
{
    EXPECT(filter_system_call(SYS_reboot, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW));
    fault_in_region("harmless", 1000);
    forbid_perf();
    run_thread(serve_once, nullptr);
    closefrom(3);
    fault_in_region("first", 1);
    fault_in_region("lethal", 1000);
    EXPECT(wait(nullptr) < 0 && errno == ECHILD);
}

static void filter_after_unshare(const char *)
{
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID) < 0)
        exit(77);
    forbid_perf();
    serve(1);
    pid_t child = fork();
    if (child == 0)
        _exit(getpid() == 1 ? 0 : 1);
    wait_for_success(child);
}

static void leave_quickly(const char *)
{
    serve(1);
    quick_exit(0);
}

const struct scenario process_scenarios[] = {{"pool", run_pool},
                                             {"daemon", become_a_daemon},
                                             {"die-after-the-pool", die_after_the_pool},
                                             {"outlive", outlive_the_parent},
                                             {"linger", linger_as_a_daemon},
                                             {"exec", exec_again},
                                             {"exec-as-a-daemon", exec_as_a_daemon},
                                             {"shell", run_shell},
                                             {"vfork", mark_in_vfork},
                                             {"bare-fork", fork_without_libc},
                                             {"chroot", enter_an_empty_root},
                                             {"unshare", unshare_after_a_close},
                                             {"under-a-filter", exec_under_a_filter},
                                             {"add-filters", add_filters},
                                             {"filter-after-unshare", filter_after_unshare},
                                             {"without-attributes", exec_without_attributes},
                                             {"without-listing", exec_without_listing},
                                             {"without-linking", exec_without_linking},
                                             {"quick-exit", leave_quickly},
                                             {}};
