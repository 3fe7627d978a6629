/* Saves and restores the thread's state around isolated work, and switches stacks with makecontext. */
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

/* Isolated work may nest. This is the outermost job on this thread, which is the one that switched stacks. */
static THREAD_LOCAL struct job *current_job;

bool hwt_sys_is_isolated(void)
{
    return current_job != nullptr;
}

static void run_current_job(void)
{
    current_job->result = current_job->work(current_job->context);
}

#ifdef __GLIBC__
/* AddressSanitizer prints a warning on swapcontext, so the way back is made with getcontext. */
static void run_on(char *stack)
{
    /* The two contexts are too large for the caller's stack, so they lie at the top of the new one. */
    ucontext_t *there = (ucontext_t *)(void *)(stack + OWN_STACK_SIZE) - 2;
    ucontext_t *back = there + 1;

    getcontext(there);
    there->uc_stack = (stack_t){.ss_sp = stack, .ss_size = (size_t)((char *)there - stack)};
    there->uc_link = back;
    makecontext(there, run_current_job, 0);

    /* This getcontext returns twice: now, and when the job has ended. */
    volatile bool started = false;
    getcontext(back);
    if (started)
        return;

    started = true; // NOLINT(clang-analyzer-deadcode.DeadStores)
    setcontext(there);
}
#else
/* musl has no makecontext, and its functions need little stack. */
static void run_on([[maybe_unused]] char *stack)
{
    run_current_job();
}
#endif

/* The reads that follow the set-up run on the caller's stack. If they were the first to touch its pages, the
 * page faults would be counted as the program's. */
static OUT_OF_LINE void touch_callers_stack(void)
{
    volatile char depth_of_a_read[3072];
    depth_of_a_read[0] = 0;
    (void)depth_of_a_read[0];
}

/* The signals of faults are not blocked, because the kernel kills a thread that faults while they are. */
static void hold_signals(unsigned flags, sigset_t *before)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

    sigset_t held;
    sigfillset(&held);
    for (size_t i = 0; i < LENGTH(faults); i++)
        sigdelset(&held, faults[i]);
    if (flags & MAY_BLOCK) {
        for (size_t i = 0; i < LENGTH(interruptions); i++)
            sigdelset(&held, interruptions[i]);
    }

    pthread_sigmask(SIG_BLOCK, &held, before);
}

static int run_outermost(struct job job)
{
    touch_callers_stack();
    current_job = &job;

    /* Valgrind would take the switch of stacks for a huge frame, and mark all that lies between as unset. */
    char *stack = nullptr;
    if (!hwt_sys_under_valgrind())
        stack = hwt_sys_take_stack();

    if (stack)
        run_on(stack);
    else
        run_current_job();
    hwt_sys_give_back_stack(stack);

    current_job = nullptr;
    return job.result;
}

int hwt_sys_isolate(isolated_work *work, void *context, unsigned flags)
{
    static const struct chunk_source from_kernel = {hwt_sys_map_pages, hwt_sys_unmap_pages};

    int saved_errno = errno;
    int saved_cancel_state = 0;
    sigset_t saved_signals;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved_cancel_state);
    hold_signals(flags, &saved_signals);

    const struct chunk_source *saved_source = hwt_chunk_source;
    if (flags & WITHOUT_MALLOC)
        hwt_chunk_source = &from_kernel;

    int result = 0;
    if (current_job)
        result = work(context);
    else
        result = run_outermost((struct job){.work = work, .context = context, .result = 0});

    hwt_chunk_source = saved_source;
    pthread_sigmask(SIG_SETMASK, &saved_signals, nullptr);
    pthread_setcancelstate(saved_cancel_state, &saved_cancel_state);
    errno = saved_errno;
    return result;
}
