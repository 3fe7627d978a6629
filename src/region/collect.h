/* From ledgers to a document. Only an index is built; each result is merged from its workers' shares when a
 * format asks for it, so the ledgers must stay mapped for as long as the document is used. */
#ifndef HWT_REGION_COLLECT_H
#define HWT_REGION_COLLECT_H

#include "region/claim.h"
#include "result/paths.h"

/* Which of a ledger's workers are wanted: those of a program or of ALL_PROGRAMS. With the second, the calls
 * of programs that write a report of their own are shown but not claimed. */
struct selection {
    struct ledger *ledger;
    ledger_offset program;
    const struct process_identity *families; /* if there are any, only these processes and what they fork */
    size_t family_count;
};

/* The shares of one path form a ring, in the order of their workers. The path's node points to the last. */
struct listed_share {
    const struct share *share;
    const struct claimed_worker *worker;
    struct listed_share *next;
};

struct collection {
    struct claimed_worker *workers; /* by ledger, and the newest first */
    size_t worker_count;
    const struct path_node **results; /* parents first */
    size_t result_count;

    const char *last_metrics; /* the list that was last added to the document */
    size_t share_count;
    size_t workers_with_calls[RESULT_KINDS];
    bool lists_workers;
    struct path_tree paths;
    double marker_ns;
    const char *lost_workers; /* the reason why every region is partial, or nullptr */
};

/* Gives the document the selected calls. For an interval, `previous` is the last one's collection, of the
 * same selections or the first of them, and otherwise nullptr. Failures are recorded in the document's pool,
 * which also holds the collection. */
const struct collection *hwt_collect_from(const struct selection *selections, size_t count,
                                          struct claim_rules rules, const struct collection *previous,
                                          struct document *document);

static inline const struct collection *hwt_collect(struct ledger *ledger, ledger_offset program,
                                                   enum claim_mode mode, struct document *document)
{
    struct selection selection = {.ledger = ledger, .program = program};
    return hwt_collect_from(&selection, 1, (struct claim_rules){.mode = mode}, nullptr, document);
}

/* Leaves the calls that one program's collection has claimed to a later report. nullptr is ignored. */
void hwt_unclaim(const struct collection *collection);

#endif
