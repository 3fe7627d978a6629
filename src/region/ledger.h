/* The shared memory in which every worker keeps its totals, so that they outlast it however it ends. Threads,
 * forked workers and the programs under `hwtally stat --regions` all write to one ledger. Each record has a
 * single writer, and space is only ever added, so nothing takes a lock. Records refer to each other by
 * offset. */
#ifndef HWT_REGION_LEDGER_H
#define HWT_REGION_LEDGER_H

#include "result/document.h"
#include "sys/memory.h"

#define LEDGER_VARIABLE "HWTALLY_REGIONS"
enum {
    LEDGER_SIZE = 256 << 20,
    REGION_NAME_MAX_BYTES = 1024,
    REGION_MAX_DEPTH = 256,
    REGIONS_PER_THREAD = 1 << 18
};

/* Records are whole cache lines, so that no two workers write to the same one. */
enum { LEDGER_GRAIN = 64 };

typedef uint32_t ledger_offset; /* 0 for none */

struct ledger_head {
    uint64_t magic;
    uint64_t used;
    uint64_t lost_workers; /* found no room, or no memory of their own */
    ledger_offset newest_sheet;
    ledger_offset region_events; /* what `hwtally stat --regions` chose for the programs under it */
    ledger_offset session_events;
    ledger_offset note; /* about a fault in the settings */
    uint32_t reported;
};

struct ledger_label {
    struct scaling scaling;
    ledger_offset name;
    ledger_offset unit;
    ledger_offset reason;
    uint16_t mode;
    uint16_t source;
};

/* One worker's events, and the list of its regions. */
struct sheet {
    ledger_offset previous;
    ledger_offset first_entry;
    uint32_t kind; /* an enum result_kind */
    uint32_t event_count;
    int32_t pid;
    int32_t tid;
    uint32_t threads; /* more than 1 once later threads have taken over the sheet of one that exited */
    uint32_t reported;
    uint64_t lost_calls;
    uint64_t marker_ns;
    char thread_name[16];
    struct ledger_label labels[];
};

/* One region of one worker. Its name follows its totals. */
struct ledger_entry {
    ledger_offset next; /* in order of creation, which is also the order of their offsets */
    uint32_t number;    /* from 1, in the same order */
    uint32_t parent;    /* its number, or 0 */
    uint32_t name_length;
    uint64_t crossings; /* begins and ends, so odd while a call is open */
    uint64_t wall_ns;
    struct reading totals[];
};

struct ledger {
    struct mapping mapping;
    bool guest; /* it belongs to `hwtally stat --regions`, which reports every sheet whatever we do */
};

static inline struct ledger_head *hwt_ledger_head(const struct ledger *ledger)
{
    return (struct ledger_head *)(void *)ledger->mapping.bytes;
}

static inline const char *hwt_entry_name(const struct ledger_entry *entry, size_t event_count)
{
    return (const char *)(entry->totals + event_count);
}

/* With a `path`, the ledger can be joined by the programs that this one starts. */
int hwt_ledger_create(struct ledger *ledger, char path[64]);
int hwt_ledger_join(struct ledger *ledger, const char *path);

/* These give 0 or NULL when the ledger is full. */
ledger_offset hwt_ledger_add_text(struct ledger *ledger, const char *text);
struct sheet *hwt_ledger_add_sheet(struct ledger *ledger, enum result_kind kind, const hwtally_counters *set);
struct ledger_entry *hwt_ledger_add_entry(struct ledger *ledger, struct sheet *sheet,
                                          struct ledger_entry *last, uint32_t parent, const char *name);

/* A crashing program may have written anywhere, so these check what they are given. NULL if it is not there.
 */
void *hwt_ledger_at(struct ledger *ledger, ledger_offset offset, size_t size);
const char *hwt_ledger_text(struct ledger *ledger, ledger_offset offset);

/* True if the sheet was made for a set with the same events, counted the same way. */
bool hwt_sheet_fits(struct ledger *ledger, const struct sheet *sheet, const hwtally_counters *set);
/* Carries over that a counter of the set could not be read. */
void hwt_sheet_note_failures(struct sheet *sheet, const hwtally_counters *set);

/* Adds the merged results of the sheets that have not been reported yet: all of them, or those of one pid. */
int hwt_ledger_report(struct ledger *ledger, int only_pid, struct document *document);

#endif
