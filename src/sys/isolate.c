#include "sys/isolate.h"

#include "base/pool.h"
#include "sys/pages.h"
#include "sys/process.h"
#include "sys/stack.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

struct job {
    isolated_work *work;
    void *context;
    int result;
};

/* The outermost one on this thread. */
static THREAD_LOCAL struct job *current_job;

bool hwt_sys_is_isolated(void)
{
    return current_job != NULL;
}

static void run_current_job(void)
{
    current_job->result = current_job->work(current_job->context);
}

#ifdef __GLIBC__
/* AddressSanitizer prints a warning on swapcontext, so the way back is made with getcontext. The contexts
 * are large, and lie at the top of the new stack. */
static void run_on(char *stack)
{
    ucontext_t *there = (ucontext_t *)(void *)(stack + OWN_STACK_SIZE) - 2;
    ucontext_t *back = there + 1;
    getcontext(there);
    there->uc_stack = (stack_t){.ss_sp = stack, .ss_size = (size_t)((char *)there - stack)};
    there->uc_link = back;
    makecontext(there, run_current_job, 0);

    volatile bool started = false;
    getcontext(back);
    if (started)
        return;
    started = true; // NOLINT(clang-analyzer-deadcode.DeadStores)
    setcontext(there);
}
#else
/* musl has no makecontext, and its functions need little stack. */
static void run_on(char *stack)
{
    (void)stack;
    run_current_job();
}
#endif

/* The reads that follow the set-up run on the caller's stack, and must not be the first to touch its pages.
 */
static OUT_OF_LINE void touch_callers_stack(void)
{
    volatile char depth_of_a_read[3072];
    depth_of_a_read[0] = 0;
    (void)depth_of_a_read[0];
}

/* The kernel kills a thread that faults with the signal blocked, so those stay as they are. */
static void hold_signals(unsigned flags, sigset_t *before)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t held;
    sigfillset(&held);
    for (size_t i = 0; i < LENGTH(faults); i++)
        sigdelset(&held, faults[i]);
    for (size_t i = 0; i < LENGTH(interruptions) && (flags & MAY_BLOCK); i++)
        sigdelset(&held, interruptions[i]);
    pthread_sigmask(SIG_BLOCK, &held, before);
}

static int run_outermost(struct job job)
{
    touch_callers_stack();
    current_job = &job;

    /* Valgrind would take the switch of stacks for a huge frame, and mark all that lies between as unset. */
    char *stack = hwt_sys_under_valgrind() ? NULL : hwt_sys_take_stack();
    if (stack)
        run_on(stack);
    else
        run_current_job();
    hwt_sys_give_back_stack(stack);

    current_job = NULL;
    return job.result;
}

int hwt_sys_isolate(isolated_work *work, void *context, unsigned flags)
{
    static const struct chunk_source kernel = {hwt_sys_map_pages, hwt_sys_unmap_pages};
    int saved_errno = errno;
    int cancel_state = 0;
    sigset_t signals;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    hold_signals(flags, &signals);
    const struct chunk_source *source = hwt_chunk_source;
    if (flags & WITHOUT_MALLOC)
        hwt_chunk_source = &kernel;

    int result = current_job ? work(context) : run_outermost((struct job){work, context, 0});

    hwt_chunk_source = source;
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    pthread_setcancelstate(cancel_state, &cancel_state);
    errno = saved_errno;
    return result;
}
