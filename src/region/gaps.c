/* Each note covers all workers, since a thousand of them may have the same gap. */
#include "region/gaps.h"

#include "region/roster.h"
#include "region/share_result.h"

/* ---- Notes ---- */

/* The names of some regions, each once. */
struct named {
    const char *names[8];
    size_t count;
    bool has_more;
};

static void add_name(struct named *named, const char *name)
{
    for (size_t i = 0; i < named->count; i++)
        if (strcmp(named->names[i], name) == 0)
            return;

    if (named->count < LENGTH(named->names))
        named->names[named->count++] = name;
    else
        named->has_more = true;
}

static void note_names(struct document *document, const struct named *named, const char *what,
                       const char *effect)
{
    if (named->count == 0)
        return;

    struct pool *pool = &document->pool;
    const char *names = hwt_join(pool, named->names, named->count, "', '");
    hwt_document_note(document, hwt_pool_text(pool, "%s: '%s'%s. %s", what, names,
                                              named->has_more ? " and more" : "", effect));
}

struct gaps {
    struct named left_open;
    struct named ended_elsewhere;
    struct named unended;
    struct named without_statistics;
};

static void gather_gaps(struct gaps *gaps, const struct claimed_worker *worker, const struct share *share)
{
    if (hwt_share_mishaps(share, MISHAP_LEFT_OPEN))
        add_name(&gaps->left_open, share->name);
    if (hwt_share_mishaps(share, MISHAP_ENDED_ELSEWHERE))
        add_name(&gaps->ended_elsewhere, share->name);
    if (hwt_share_looks_unended(share))
        add_name(&gaps->unended, share->name);
    if (hwt_worker_keeps_statistics(worker->source.record) && !hwt_share_has_statistics(share))
        add_name(&gaps->without_statistics, share->name);
}

static void note_gaps_in_shares(const struct claimed_worker *workers, size_t count, struct document *document)
{
    struct gaps gaps = {};
    for (const struct claimed_worker *worker = workers; worker < END_OF(workers, count); worker++)
        for (size_t i = 0; i < worker->share_count; i++)
            if (worker->shares[i].is_listed)
                gather_gaps(&gaps, worker, &worker->shares[i]);

    note_names(document, &gaps.left_open,
               "Some calls did not nest, and were left open by a skipped or late end",
               "They count as calls, but not in the totals or percentiles.");
    note_names(document, &gaps.ended_elsewhere, "Some calls did not nest, and were ended on another thread",
               "They count as calls, but not in the totals or percentiles.");
    note_names(document, &gaps.unended, "Some calls seem to have had their end skipped",
               "They ran until the exit, and later calls are nested in them.");
    note_names(document, &gaps.without_statistics,
               "The ledger was too full to keep the percentiles and slowest calls of",
               "Their totals are whole.");
}

void hwt_note_gaps(const struct claimed_worker *workers, size_t count, struct document *document)
{
    unsigned long long lost_calls = 0;
    bool is_cut_off = false;
    for (size_t i = 0; i < count; i++) {
        lost_calls += workers[i].lost_calls;
        is_cut_off |= workers[i].is_cut_off;
    }

    if (lost_calls) {
        const char *note =
            hwt_pool_text(&document->pool,
                          "%llu calls went unrecorded, past the limit on a region's name (%d bytes), depth "
                          "(%d) or number; the regions around them include them.",
                          lost_calls, REGION_NAME_MAX_BYTES, REGION_MAX_DEPTH);
        hwt_document_note(document, note);
    }
    if (is_cut_off)
        hwt_document_note(document,
                          "The ledger is full, so if some workers are still running, their later calls "
                          "will be in no report.");

    note_gaps_in_shares(workers, count, document);
}

/* ---- CPU time ---- */

/* `hwtally stat` also shows what the programs under it report themselves. */
static bool has_cpu_to_report(const struct ledger_process *process, ledger_offset program)
{
    if (!process || !hwt_is_in_program(process, program) || !LOAD(process->cpu_ns))
        return false;
    return program == ALL_PROGRAMS || !LOAD(process->cpu_is_reported);
}

/* Adds the CPU time of the worker's outermost regions. False if it has not counted that. */
static bool add_cpu_seen(const struct claimed_worker *worker, uint64_t *seen_ns)
{
    const struct worker_source *source = &worker->source;
    size_t slot = 0;
    while (slot < source->reading_count && source->record->events[slot].quantity.role != ROLE_CPU_TIME)
        slot++;
    if (slot == source->reading_count || LOAD(source->record->events[slot].scaling.flags))
        return false;

    for (const struct share *share = worker->shares; share < END_OF(worker->shares, worker->share_count);
         share++)
        if (!share->parent)
            *seen_ns += share->now->readings[slot].raw;
    return true;
}

void hwt_account_for_cpu(struct ledger *ledger, ledger_offset program, const struct claimed_worker *workers,
                         size_t count, struct document *document)
{
    uint64_t seen_ns = 0;
    bool has_regions = false;
    for (size_t i = 0; i < count; i++) {
        const struct ledger_worker *record = workers[i].source.record;
        if (record->kind != RESULT_REGION ||
            !has_cpu_to_report(hwt_roster_at(ledger, record->process), program))
            continue;
        if (!add_cpu_seen(&workers[i], &seen_ns))
            return;
        has_regions = true;
    }
    if (!has_regions)
        return;

    uint64_t cpu_ns = 0;
    for (struct roster_walk walk = {}; hwt_roster_next(ledger, &walk);) {
        if (!has_cpu_to_report(walk.process, program))
            continue;
        cpu_ns += LOAD(walk.process->cpu_ns);
        if (program != ALL_PROGRAMS)
            STORE(walk.process->cpu_is_reported, true);
    }

    document->cpu_ns += cpu_ns;
    document->cpu_outside_regions_ns += cpu_ns > seen_ns ? cpu_ns - seen_ns : 0;
}
