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

/* ThreadSanitizer takes a call to `clone` for a fork, and does not see glibc's other name for it. */
#ifdef __GLIBC__
int __clone(int (*start)(void *), void *stack_top, int flags, void *argument, ...); // NOLINT
#define CLONE __clone
#else
#define CLONE clone
#endif

struct errand {
    isolated_work *work;
    void *context;
    int caller;
    int helper;
    int result;
};

static THREAD_LOCAL int helped_thread;

int hwt_sys_helped_thread(void)
{
    return helped_thread;
}

static int run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->helper = hwt_sys_thread_id();
    helped_thread = errand->caller;
    errand->result = errand->work(errand->context);
    helped_thread = 0;
    return 0;
}

#ifdef __GLIBC__
/* glibc's pthread_create calls malloc, and makes the host's malloc and stdio take locks for good. So the
 * helper is a bare thread on the caller's thread-local storage, which the caller leaves alone meanwhile. */
__attribute__((no_sanitize("thread"))) static bool run_thread(struct errand *errand, char *stack)
{
    const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                      CLONE_CHILD_CLEARTID;
    int running = 1;
    if (CLONE(run_errand, stack + OWN_STACK_SIZE, flags, errand, NULL, NULL, &running) < 0)
        return false;
    while (LOAD_ACQUIRE(running))
        syscall(SYS_futex, &running, FUTEX_WAIT, 1, NULL, NULL, 0);
    return true;
}
#else
static void *run_errand_as_pthread(void *errand)
{
    run_errand(errand);
    return NULL;
}

/* musl refuses a bare thread, but its own need no malloc. */
static bool run_thread(struct errand *errand, char *stack)
{
    (void)stack;
    pthread_t thread;
    return pthread_create(&thread, NULL, run_errand_as_pthread, errand) == 0 &&
           pthread_join(thread, NULL) == 0;
}
#endif

/* A thread wakes its waiter just before it leaves the process, and until it has left, unshare would fail. */
static void wait_until_gone(int thread)
{
    enum { YIELDS_BEFORE_SLEEPING = 100 };
    for (int tries = 0; hwt_sys_thread_exists(thread); tries++) {
        if (tries < YIELDS_BEFORE_SLEEPING)
            sched_yield();
        else
            hwt_sys_nap(50);
    }
}

static int send_helper(void *argument)
{
    struct errand *errand = argument;
    char *stack = hwt_sys_take_stack();
    sigset_t signals = hwt_sys_block_all_signals();
    bool ran = stack && run_thread(errand, stack);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);

    if (ran)
        wait_until_gone(errand->helper);
    hwt_sys_give_back_stack(stack);
    return ran ? errand->result : errand->work(errand->context);
}

int hwt_sys_open_on_helper(isolated_work *work, void *context)
{
    if (!hwt_sys_has_host() || hwt_sys_under_valgrind())
        return work(context);
    struct errand errand = {.work = work, .context = context, .caller = hwt_sys_thread_id()};
    return hwt_sys_isolate(send_helper, &errand, WITHOUT_MALLOC);
}

/* After unshare(CLONE_NEWPID) the next child is the namespace's init, and its exit would leave the host
 * unable to fork. Until there is one, older kernels have a link that leads nowhere. */
static bool next_child_may_be_init(void)
{
    static const char link[] = "/proc/thread-self/ns/pid_for_children";
    struct stat own;
    struct stat childrens;
    if (lstat(link, &childrens) < 0 || stat("/proc/thread-self/ns/pid", &own) < 0)
        return false;
    return stat(link, &childrens) < 0 || childrens.st_ino != own.st_ino;
}

/* Before Linux 5.16, a signal that dumps core kills every process that shares the victim's memory. */
static bool may_share_memory(void)
{
    struct utsname names = {0};
    uname(&names);
    char *rest = NULL;
    long major = strtol(names.release, &rest, 10);
    return major > 5 || (major == 5 && *rest && strtol(rest + 1, NULL, 10) >= 16);
}

struct trial_child {
    void (*work)(void);
    bool shares_memory;
};

/* It must leave no core dump. A limit of one byte also stops those that go to a pipe. */
static int run_child(void *argument)
{
    const struct trial_child *child = argument;
    if (!child->shares_memory)
        prctl(PR_SET_DUMPABLE, 0);
    else if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) < 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    child->work();
    return 0;
}

/* Sharing memory spares the host the page faults that follow a fork. The child sends no SIGCHLD, so only a
 * wait with __WCLONE finds it. */
bool hwt_sys_child_survives(void (*work)(void))
{
    char *stack = next_child_may_be_init() ? NULL : hwt_sys_take_stack();
    if (!stack)
        return false;

    struct trial_child child = {work, may_share_memory()};
    sigset_t signals = hwt_sys_block_all_signals();
    int pid =
        CLONE(run_child, stack + OWN_STACK_SIZE, child.shares_memory ? CLONE_VM | CLONE_VFORK : 0, &child);
    int status = -1;
    while (pid > 0 && hwt_sys_call(SYS_wait4, pid, (long)&status, (long)__WCLONE, 0, 0) == -EINTR)
        continue;
    pthread_sigmask(SIG_SETMASK, &signals, NULL);

    hwt_sys_give_back_stack(stack);
    return status == 0;
}
