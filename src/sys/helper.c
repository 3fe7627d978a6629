/* Starts the helper thread and the trial child with all signals blocked, and waits until each is gone. With
 * glibc both come from clone, on stacks of the library's own. */
#include "sys/helper.h"

#include "sys/call.h"
#include "sys/process.h"
#include "sys/stack.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

struct helper_job {
    isolated_work *work;
    void *context;
    int caller_id;
    int helper_id;
    int result;
};

static THREAD_LOCAL int helped_thread;

int hwt_sys_helped_thread(void)
{
    return helped_thread;
}

static int run_job(void *argument)
{
    struct helper_job *job = argument;
    job->helper_id = hwt_sys_thread_id();

    helped_thread = job->caller_id;
    job->result = job->work(job->context);
    helped_thread = 0;
    return 0;
}

#ifdef __GLIBC__
/* glibc's pthread_create calls malloc, and makes the host's malloc and stdio take locks from then on. So the
 * helper is a bare thread that shares the caller's thread-local storage, which the caller leaves alone while
 * it waits. */
__attribute__((no_sanitize("thread"))) static bool run_thread(struct helper_job *job, char *stack)
{
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                      CLONE_CHILD_CLEARTID;

    /* When the thread exits, the kernel clears this word and wakes the futex. */
    int running = 1;
    if (CLONE(run_job, stack + OWN_STACK_SIZE, flags, job, nullptr, nullptr, &running) < 0)
        return false;

    while (LOAD_ACQUIRE(running))
        syscall(SYS_futex, &running, FUTEX_WAIT, 1, nullptr, nullptr, 0);
    return true;
}
#else
static void *run_job_as_pthread(void *job)
{
    run_job(job);
    return nullptr;
}

/* musl's clone refuses to make a bare thread, but its pthread_create needs no malloc. */
static bool run_thread(struct helper_job *job, [[maybe_unused]] char *stack)
{
    pthread_t thread;
    if (pthread_create(&thread, nullptr, run_job_as_pthread, job) != 0)
        return false;
    return pthread_join(thread, nullptr) == 0;
}
#endif

/* A thread wakes its waiter just before it leaves the process. Until it has left, the process still has
 * several threads, and a call to unshare by the host would fail. */
static void wait_until_gone(int thread)
{
    enum { YIELDS_BEFORE_SLEEPING = 100, NAP_MICROSECONDS = 50 };
    for (int tries = 0; hwt_sys_thread_exists(thread); tries++) {
        if (tries < YIELDS_BEFORE_SLEEPING)
            sched_yield();
        else
            hwt_sys_nap(NAP_MICROSECONDS);
    }
}

static int run_on_helper(void *argument)
{
    struct helper_job *job = argument;
    char *stack = hwt_sys_take_stack();

    sigset_t signals = hwt_sys_block_all_signals();
    bool ran = false;
    if (stack)
        ran = run_thread(job, stack);
    pthread_sigmask(SIG_SETMASK, &signals, nullptr);

    if (ran)
        wait_until_gone(job->helper_id);
    hwt_sys_give_back_stack(stack);

    if (!ran)
        return job->work(job->context);
    return job->result;
}

int hwt_sys_open_on_helper(isolated_work *work, void *context)
{
    if (!hwt_sys_has_host() || hwt_sys_under_valgrind())
        return work(context);

    struct helper_job job = {.work = work, .context = context, .caller_id = hwt_sys_thread_id()};
    return hwt_sys_isolate(run_on_helper, &job, WITHOUT_MALLOC);
}

/* After unshare(CLONE_NEWPID) the next child is the namespace's init, and its exit would leave the host
 * unable to fork. */
static bool next_child_may_be_init(void)
{
    static const char link[] = "/proc/thread-self/ns/pid_for_children";
    struct stat own;
    struct stat childrens;
    if (lstat(link, &childrens) < 0)
        return false;
    if (stat("/proc/thread-self/ns/pid", &own) < 0)
        return false;

    /* On older kernels the link leads nowhere until the new namespace has its init. */
    if (stat(link, &childrens) < 0)
        return true;
    return childrens.st_ino != own.st_ino;
}

/* Before Linux 5.16, a signal that dumps core kills every process that shares the victim's memory. */
static bool may_share_memory(void)
{
    struct utsname names = {};
    uname(&names);

    char *rest = nullptr;
    long major = strtol(names.release, &rest, 10);
    if (major != 5)
        return major > 5;

    long minor = *rest ? strtol(rest + 1, nullptr, 10) : 0;
    return minor >= 16;
}

struct trial_child {
    void (*work)(void);
    bool shares_memory;
};

/* The dumpable flag belongs to the memory, so a child that shares the host's must use the limit instead. A
 * limit of one byte, unlike 0, also stops a dump that goes to a pipe. */
static void prevent_core_dump(bool shares_memory)
{
    if (!shares_memory) {
        prctl(PR_SET_DUMPABLE, 0);
        return;
    }

    if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) < 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static int run_child(void *argument)
{
    const struct trial_child *child = argument;
    prevent_core_dump(child->shares_memory);
    child->work();
    return 0;
}

/* The child sends no SIGCHLD, so only a wait with __WCLONE finds it. */
static bool wait_for_clean_exit(int pid)
{
    int status = 0;
    long result = 0;
    do {
        result = hwt_sys_call(SYS_wait4, pid, (long)&status, (long)__WCLONE, 0, 0);
    } while (result == -EINTR);

    return result == pid && status == 0;
}

bool hwt_sys_child_survives(void (*work)(void))
{
    if (next_child_may_be_init())
        return false;
    char *stack = hwt_sys_take_stack();
    if (!stack)
        return false;

    /* Sharing memory spares the host the page faults that follow a fork. */
    struct trial_child child = {.work = work, .shares_memory = may_share_memory()};
    int flags = child.shares_memory ? CLONE_VM | CLONE_VFORK : 0;

    sigset_t signals = hwt_sys_block_all_signals();
    int pid = CLONE(run_child, stack + OWN_STACK_SIZE, flags, &child);
    bool survived = false;
    if (pid > 0)
        survived = wait_for_clean_exit(pid);
    pthread_sigmask(SIG_SETMASK, &signals, nullptr);

    hwt_sys_give_back_stack(stack);
    return survived;
}
