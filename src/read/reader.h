/* The interface that every way of reading stands behind.
 *
 * A way of reading is one file of this folder. It keeps its state in a struct of its own, whose first member
 * is a `struct reader`. A set holds its readers in lists, and calls them through this table. For speed, the
 * tripwire and the registers' counts are read inline instead. */
#ifndef HWT_READ_READER_H
#define HWT_READ_READER_H

#include "read/reading.h"

struct reader;

/* A reader that a set puts in a list needs `name` and `add`. The other functions may be nullptr. */
struct way_of_reading {
    const char *name;      /* as `hwtally doctor` shows it */
    bool counts_while_off; /* its readings advance even if the set's counters were never enabled */

    /* Adds the present reading of each of the reader's slots. It must be safe in a signal handler, and leave
     * errno alone. `now` is the time only on the fast path of a set that has hardware counters, and may be 0
     * otherwise, so any other reader that needs the time reads the clock. */
    void (*add)(struct reader *reader, struct destination to, uint64_t now);
    /* The set's counters have been enabled or disabled. */
    void (*switched)(struct reader *reader);
    /* The set's counters have been replaced by new ones. On failure the reader must have nothing mapped. */
    int (*map_again)(struct reader *reader);
    /* Unmaps what the reader has mapped. It is not called in a forked child, which has no such pages. */
    void (*close)(struct reader *reader);
};

struct reader {
    const struct way_of_reading *way;
    struct reader *next; /* among all of its set's readers */
};

struct reader_list {
    struct reader **items;
    size_t count;
};

/* Goes forwards at an opening and backwards at a closing, so that the readers' intervals nest. */
void hwt_read_nested(struct reader_list list, struct destination to, uint64_t now);
void hwt_read_forwards(struct reader_list list, struct destination to, uint64_t now);

/* A number for the calling thread that, unlike its pthread_t, no later thread will have. It is 0 until the
 * thread opens a set. Some ways of reading are right only on the thread that is being counted. */
extern THREAD_LOCAL uint64_t hwt_thread_token;

#endif
