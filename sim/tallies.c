/* Keeps a short list of tallies for each thread. */
#include "tallies.h"

enum { MOST_TALLIES_OF_A_THREAD = 64, FIRST_THREAD = 1 };

struct membership {
    UInt tally;
    UInt scope;
    bool is_own; /* it was opened by this thread, or for all threads of this process */
};

struct thread {
    UInt count;
    struct membership memberships[MOST_TALLIES_OF_A_THREAD];
};

/* By Valgrind's ThreadId, which is used again after a thread's exit. */
static struct thread *threads;
static ThreadId highest_thread = FIRST_THREAD;

static void join(struct thread *thread, struct membership membership)
{
    if (thread->count < MOST_TALLIES_OF_A_THREAD)
        thread->memberships[thread->count++] = membership;
    else
        FETCH_ADD(sim_run->lost_threads, 1);
}

void sim_tallies_begin(const HChar *inherited)
{
    threads = VG_(calloc)("hwtally.threads", VG_N_THREADS, sizeof *threads);

    for (HChar *end = nullptr; *inherited; inherited = end + 1) {
        UInt number = (UInt)VG_(strtoull10)(inherited, &end);
        join(&threads[FIRST_THREAD], (struct membership){number / SIM_SCOPES, number % SIM_SCOPES, false});
    }
}

const HChar *sim_tallies_as_text(ThreadId thread)
{
    static HChar text[MOST_TALLIES_OF_A_THREAD * sizeof "4294967295,"];
    HChar *end = text;
    *end = '\0';

    for (UInt i = 0; i < threads[thread].count; i++) {
        struct membership membership = threads[thread].memberships[i];
        end += VG_(sprintf)(end, "%u,", membership.tally * SIM_SCOPES + membership.scope);
    }
    return text;
}

/* `birth` is SIM_NEW_THREADS or SIM_NEW_PROCESSES. */
static struct thread inherit(const struct thread *parent, UInt birth)
{
    struct thread child = {};
    for (UInt i = 0; i < parent->count; i++) {
        struct membership membership = parent->memberships[i];
        if (birth == SIM_NEW_PROCESSES || !(membership.scope & SIM_PRESENT_THREADS))
            membership.is_own = false;
        if (membership.scope & birth)
            join(&child, membership);
    }
    return child;
}

void sim_tallies_new_thread(ThreadId parent, ThreadId child)
{
    threads[child] = inherit(&threads[parent], SIM_NEW_THREADS);
    if (highest_thread < child)
        highest_thread = child;
}

void sim_tallies_new_process(ThreadId thread)
{
    threads[thread] = inherit(&threads[thread], SIM_NEW_PROCESSES);
}

UInt sim_tallies_open(ThreadId thread, UInt scope)
{
    for (UInt i = 0; i < threads[thread].count; i++) {
        struct membership membership = threads[thread].memberships[i];
        if (membership.is_own && membership.scope == scope)
            return membership.tally;
    }

    ULong tally = FETCH_ADD(sim_run->tally_count, 1);
    if (tally >= SIM_MOST_TALLIES || threads[thread].count == MOST_TALLIES_OF_A_THREAD)
        return 0;

    for (ThreadId each = FIRST_THREAD; each <= highest_thread; each++)
        if (each == thread || (scope & SIM_PRESENT_THREADS))
            join(&threads[each], (struct membership){(UInt)tally, scope, true});
    return (UInt)tally;
}

static void add_recent_to(UInt tally)
{
    for (int cost = 0; cost < COSTS; cost++)
        if (sim_recent.costs[cost])
            FETCH_ADD(sim_run->tallies[tally].costs[cost], sim_recent.costs[cost]);
}

void sim_tallies_add_recent(ThreadId thread, bool is_paused)
{
    add_recent_to(TALLY_OF_RUN);
    if (!is_paused)
        add_recent_to(TALLY_UNPAUSED);
    for (UInt i = 0; i < threads[thread].count; i++)
        add_recent_to(threads[thread].memberships[i].tally);

    sim_recent = (struct tally){};
}
