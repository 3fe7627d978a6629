/* The shared memory in which every worker keeps its totals, so that they outlast it however it ends. Threads,
 * forked workers and the programs that they start all write to one ledger. Each total has a single writer,
 * and space is only ever added, so nothing takes a lock. Records refer to each other by offset, and have the
 * same layout in 32-bit programs.
 *
 * The head leads to a list of processes and a list of workers. Each worker has a list of entries, one for
 * each path of regions that it has marked; entry.h describes those. */
#ifndef HWT_REGION_LEDGER_H
#define HWT_REGION_LEDGER_H

#include "region/entry.h"
#include "result/from_set.h"
#include "set/set.h"
#include "sys/ancestry.h"
#include "sys/memory.h"

enum {
    LEDGER_SIZE = 512 << 20,
    REGION_NAME_MAX_BYTES = 1024,
    REGION_MAX_DEPTH = 256,
    REGIONS_PER_THREAD = 1 << 18
};

/* Records are whole cache lines, so that no two workers write to the same one. */
enum { LEDGER_ALIGNMENT = 64, LEDGER_MOST_RECORDS = LEDGER_SIZE / LEDGER_ALIGNMENT };
enum { LEDGER_HEAD_SIZE = 2 * LEDGER_ALIGNMENT };

/* For `output_owner`, and never a valid offset: the run's first program is in an earlier ledger. */
constexpr uint32_t OWNER_IN_ANOTHER_LEDGER = UINT32_MAX;

struct ledger_head {
    uint64_t magic;
    shared_u64 used;         /* bytes, with those that were asked for and did not fit */
    shared_u64 lost_workers; /* those that found no room here, or had no memory of their own */
    ledger_offset newest_worker;
    ledger_offset newest_process;
    uint32_t size; /* as its maker could map it */
    uint32_t process_count;
    ledger_offset output;       /* the HWTALLY_OUTPUT of the first program that had one */
    ledger_offset output_owner; /* that program */

    uint16_t belongs_to_stat; /* `hwtally stat --regions` made it */
    uint16_t stat_has_reported;
    ledger_offset region_events; /* what stat chose for the programs under it */
    ledger_offset session_events;
    ledger_offset metrics;

    shared_u64 began_ns; /* slow calls are timed from here */
};

/* How far a process has come in leaving. */
enum stage {
    STAGE_MARKING,
    STAGE_REPORTING, /* it writes no more totals */
    STAGE_DONE
};

/* A process that has marked a region or forked. roster.h says how they are related. */
struct ledger_process {
    ledger_offset previous;
    ledger_offset program;
    ledger_offset parent; /* 0 in an owner */
    struct process_identity identity;
    uint32_t stage; /* an enum stage */

    uint32_t cpu_is_reported;
    shared_u64 cpu_ns; /* all that it used while regions were awake; 0 until it leaves */

    /* The rest is used in an owner alone, and is about its program. */
    ledger_offset note;              /* a text about a fault in the settings */
    ledger_offset metrics;           /* the text of its own */
    uint8_t has_output;              /* of its own, as opposed to stat's */
    uint8_t has_session;             /* the owner has one open */
    uint16_t has_failed_report;      /* some process has tried to write its report, and could not */
    uint32_t process_count;          /* how many processes it has had */
    uint32_t reported_process_count; /* that count when all were last found gone, and reported */
    uint32_t interim_lock;
    int32_t interim_pid; /* these two name the interim report; 0 if there is none */
    uint32_t interim_number;
    uint32_t interim_states; /* the sum of the entries' when it was written, to tell if it is up to date */
};

/* How a worker counts one event, and what a report calls it. The offsets are of texts. */
struct ledger_event {
    struct scaling scaling;
    struct quantity quantity;
    ledger_offset name;
    ledger_offset unit;
    ledger_offset reason;
    ledger_offset description;
    uint8_t kind;
    uint8_t mode;
    uint8_t source;
    uint8_t is_clock; /* it counts the whole of a quiet call's time */
    uint32_t padding;
};

/* A worker's events and the list of its entries. The worker is a thread, or a set that a thread records. */
struct ledger_worker {
    ledger_offset previous;
    ledger_offset first_entry;
    ledger_offset process;
    uint16_t kind;         /* an enum result_kind */
    uint16_t is_simulated; /* so its times are Valgrind's, and are not reported */
    uint32_t event_count;
    uint32_t reading_count; /* of an entry; the events past it are unavailable */
    ledger_offset stage;
    int32_t pid;
    int32_t tid;
    uint32_t threads;      /* more than 1 once later threads have taken over the record of one that exited */
    shared_u64 lost_calls; /* begins that could not be given an entry */
    shared_u64 reported_lost_calls;
    shared_u64 marker_ns; /* what a begin and end take; 0 for a recorded set */
    char thread_name[16];
    struct ledger_event events[];
};

struct ledger {
    struct mapping mapping;
};

static inline struct ledger_head *hwt_ledger_head(const struct ledger *ledger)
{
    return (struct ledger_head *)(void *)ledger->mapping.windows[0];
}

static inline size_t hwt_worker_size(size_t event_count)
{
    return sizeof(struct ledger_worker) + event_count * sizeof(struct ledger_event);
}

static inline bool hwt_worker_keeps_statistics(const struct ledger_worker *worker)
{
    return worker->kind == RESULT_REGION && !worker->is_simulated;
}

int hwt_ledger_create(struct ledger *ledger);
/* Unmaps it. A descriptor that is left open lets a later program, or another copy of the library, find it. */
void hwt_ledger_unmap(struct ledger *ledger, bool close_descriptor);
/* For a mapping that another program made: true if it is a ledger with our layout. */
bool hwt_ledger_is_valid(const struct ledger *ledger);

/* These give 0 or nullptr when the ledger is full. */
ledger_offset hwt_ledger_reserve(struct ledger *ledger, size_t size);
/* Statistics get no room once the ledger is half full, so that the rest is there for totals. */
ledger_offset hwt_ledger_reserve_for_statistics(struct ledger *ledger, size_t size);
ledger_offset hwt_ledger_add_text(struct ledger *ledger, const char *text);
struct ledger_worker *hwt_ledger_add_worker(struct ledger *ledger, ledger_offset process,
                                            enum result_kind kind, const hwtally_counters *set);
struct ledger_entry *hwt_ledger_add_entry(struct ledger *ledger, struct ledger_worker *worker,
                                          struct ledger_entry *last, uint32_t parent, const char *name);
/* Makes a finished record the newest of a list. `previous` is its link. */
void hwt_ledger_push(ledger_offset *newest, ledger_offset record, ledger_offset *previous);

/* A crashing program may have written anywhere, so these check the offset. The first two give nullptr if it
 * is 0 or leads nowhere, and for the third a nullptr text matches such an offset. */
void *hwt_ledger_at(struct ledger *ledger, ledger_offset offset, size_t size);
const char *hwt_ledger_text(struct ledger *ledger, ledger_offset offset);
bool hwt_ledger_holds_text(struct ledger *ledger, ledger_offset offset, const char *text);

/* Walks the workers from the newest, and ends even if they have been made into a loop. Zero it first. */
struct worker_walk {
    struct ledger_worker *worker;
    size_t event_count; /* these two are the worker's, as they were checked */
    size_t reading_count;
    size_t steps;
};
bool hwt_ledger_next_worker(struct ledger *ledger, struct worker_walk *walk);
/* The entry after `entry`, or the worker's first if that is nullptr. Its name has been checked. */
struct ledger_entry *hwt_ledger_next_entry(struct ledger *ledger, const struct ledger_worker *worker,
                                           size_t reading_count, const struct ledger_entry *entry);

/* True if the worker was made for a set with the same events, counted the same way. */
bool hwt_worker_matches_set(struct ledger *ledger, const struct ledger_worker *worker,
                            const hwtally_counters *set);
/* Copies into the record the flags that say which of the set's counters could not be read. */
void hwt_worker_note_failures(struct ledger_worker *worker, const hwtally_counters *set);

#endif
