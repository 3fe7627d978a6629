/* A set's readers: which way of reading serves each of its events.
 *
 * There are two paths. The plain path works from any thread, and is a list of readers. The fast path is for
 * the thread that a set counts. It reads the tripwire and the registers inline, and a second list for
 * whatever those two do not cover. */
#ifndef HWT_SET_READERS_H
#define HWT_SET_READERS_H

#include "read/registers.h"
#include "read/tripwire.h"
#include "set/groups.h"
#include "set/set.h"

/* In place of a thread's token, and never one. With it, one comparison admits a thread to the fast path. */
constexpr uint64_t NO_THREAD = UINT64_MAX;

struct readers {
    shared_u64 fast_thread; /* the token of the thread that may take the fast path, or NO_THREAD */
    bool fast_path_busy;    /* that thread is on it now, so a signal handler must take the plain one */
    bool has_extras;        /* the fast path has more to read than the tripwire */
    bool has_hardware;      /* some of that is on a core's own PMU */
    struct tripwire tripwire;
    struct registers registers;
    struct reading *hardware; /* holds the hardware counts while the rest is read; otherwise zero */

    /* Each list is in the order in which an interval's opening reads it. */
    struct reader_list extras; /* for the fast path: all but the tripwire and the hardware counts */
    struct reader_list core;   /* the hardware counts by system call, or from the simulator */
    struct reader_list plain;

    struct reader *all; /* linked by `next` */
    struct switch_log *log;
    bool any_counts_while_off;
    int refusal; /* the negative errno that ruled out a fast way of reading, or 0 */
};

/* Opening takes these three steps. The first comes before the groups are opened, and on the same thread. The
 * other two come after, on the thread that opens the set; the second is needed even after a failure. */
int hwt_readers_open_switch_log(struct readers *readers, struct opening *opening);
int hwt_readers_start_switch_log(struct readers *readers, const struct opening *opening);
/* A fast way that is refused is replaced by read(), which gives the same counts. It fails only for want of
 * memory. */
int hwt_readers_open(struct readers *readers, const struct opening *opening);

void hwt_readers_switched(struct readers *readers);
/* For when the groups' counters have been replaced. */
void hwt_readers_map_again(struct readers *readers);
void hwt_readers_close(struct readers *readers);

struct read_path hwt_readers_describe(const struct readers *readers, struct pool *pool);

static inline bool hwt_has_fast_path(const struct readers *readers)
{
    return LOAD(readers->fast_thread) != NO_THREAD;
}

static inline void hwt_give_up_fast_path(struct readers *readers)
{
    STORE(readers->fast_thread, NO_THREAD);
}

/* True if the caller may take the fast path, in which case it must call hwt_leave_fast_path. */
ALWAYS_INLINE bool hwt_enter_fast_path(struct readers *readers)
{
    if (UNLIKELY(LOAD(readers->fast_thread) != hwt_thread_token || LOAD(readers->fast_path_busy)))
        return false;

    STORE(readers->fast_path_busy, true);
    COMPILER_BARRIER();
    return true;
}

ALWAYS_INLINE void hwt_leave_fast_path(struct readers *readers)
{
    COMPILER_BARRIER();
    STORE(readers->fast_path_busy, false);
}

#endif
