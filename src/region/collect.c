/* From the ledger's sheets to merged results. Workers may still be running, or may have died at any point. */
#include "region/ledger.h"

#include "result/merge.h"

/* A call this many times as long as its markers is wrong by at most a few percent. */
enum { TRUSTED_MULTIPLE = 10, MOST_SHARES_LISTED = 200000 };

static const char still_open[] = "a call was still open when its worker ended or the report was written";

/* A copy of an entry, and the sums of the entries nested in it. */
struct line {
    const char **path;
    size_t depth;
    uint64_t crossings;
    bool whole;
    uint64_t wall_ns;
    uint64_t nested_ns;
    struct reading *totals;
    struct reading *nested;
};

struct collector {
    struct ledger *ledger;
    struct document *document;
    struct merger merger;
    struct pool scratch; /* for one sheet */
    const struct sheet *sheet;
    size_t event_count;
    struct line *lines;
    size_t line_count;
};

static void copy_entry(struct collector *collector, struct line *line, const struct ledger_entry *entry)
{
    line->crossings = LOAD_ACQUIRE(entry->crossings);
    line->wall_ns = LOAD(entry->wall_ns);
    for (size_t slot = 0; slot < collector->event_count; slot++)
        line->totals[slot] = hwt_load_reading(&entry->totals[slot]);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    line->whole = line->crossings % 2 == 0 && LOAD(entry->crossings) == line->crossings;
}

static bool add_line(struct collector *collector, const struct ledger_entry *entry, const char *name)
{
    struct pool *pool = &collector->scratch;
    size_t parent_number = entry->parent;
    if (parent_number > collector->line_count)
        return false;
    size_t depth = parent_number ? collector->lines[parent_number - 1].depth + 1 : 1;
    const char **path = depth <= REGION_MAX_DEPTH ? POOL_ARRAY(pool, const char *, depth) : NULL;
    struct reading *readings = POOL_ARRAY(pool, struct reading, 2 * collector->event_count);
    struct line *line = path && readings ? POOL_APPEND(pool, collector->lines, collector->line_count) : NULL;
    if (!line)
        return false;
    *line = (struct line){
        .path = path, .depth = depth, .totals = readings, .nested = readings + collector->event_count};
    path[depth - 1] = name;
    copy_entry(collector, line, entry);
    if (!parent_number)
        return true;
    struct line *parent = &collector->lines[parent_number - 1];
    memcpy(path, parent->path, parent->depth * sizeof *path);
    parent->nested_ns += line->wall_ns;
    for (size_t slot = 0; slot < collector->event_count; slot++)
        parent->nested[slot] = hwt_reading_plus(parent->nested[slot], EDGE_CLOSING, line->totals[slot]);
    return true;
}

static void read_lines(struct collector *collector)
{
    size_t fixed_size = sizeof(struct ledger_entry) + collector->event_count * sizeof(struct reading);
    ledger_offset offset = LOAD_ACQUIRE(collector->sheet->first_entry);
    for (ledger_offset previous = 0; offset > previous;) {
        const struct ledger_entry *entry = hwt_ledger_at(collector->ledger, offset, fixed_size);
        size_t length = entry ? entry->name_length : 0;
        if (!entry || !hwt_ledger_at(collector->ledger, offset, fixed_size + length) ||
            !add_line(
                collector, entry,
                hwt_pool_slice(&collector->scratch, hwt_entry_name(entry, collector->event_count), length)))
            return;
        previous = offset;
        offset = LOAD_ACQUIRE(entry->next);
    }
}

static struct figure figure_of(const struct collector *collector, const struct line *line, size_t slot)
{
    const struct ledger_label *label = &collector->sheet->labels[slot];
    const char *name = hwt_ledger_text(collector->ledger, label->name);
    const char *unit = hwt_ledger_text(collector->ledger, label->unit);
    struct figure labels = {.name = name ? name : "",
                            .unit = unit ? unit : "",
                            .reason = hwt_ledger_text(collector->ledger, label->reason),
                            .mode = label->mode % MODE_COUNT,
                            .source = label->source % SOURCE_COUNT};
    struct scaling scaling = {label->scaling.scale, LOAD(label->scaling.flags), label->scaling.shortfall};
    if (!line->whole && !(scaling.flags & SCALING_UNAVAILABLE)) {
        scaling.flags |= SCALING_INCOMPLETE;
        labels.reason = still_open;
    }
    /* What the finished calls inside an open one counted is the least that it can have counted itself. */
    bool only_nested = !line->whole && line->nested_ns > line->wall_ns;
    struct reading total = only_nested ? line->nested[slot] : line->totals[slot];
    hwtally_value value;
    hwt_value_of(&scaling, total, &value);
    struct figure figure = hwt_figure_of(&labels, &scaling, &value);

    hwt_value_of(&scaling, hwt_reading_plus(total, EDGE_OPENING, line->nested[slot]), &value);
    struct figure self = hwt_figure_of(&labels, &scaling, &value);
    figure.has_self = collector->sheet->kind == RESULT_REGION && hwt_has_value(&self);
    figure.self = self.value < figure.value ? self.value : figure.value;
    return figure;
}

static void merge_line(struct collector *collector, const struct line *line, struct worker worker,
                       struct figure *figures)
{
    bool region = collector->sheet->kind == RESULT_REGION;
    uint64_t wall_ns = line->wall_ns > line->nested_ns ? line->wall_ns : line->nested_ns;
    struct result share = {.kind = region ? RESULT_REGION : RESULT_SESSION,
                           .path = line->path,
                           .depth = line->depth,
                           .calls = line->crossings / 2,
                           .duration = hwt_duration_of(wall_ns),
                           .figures = figures,
                           .figure_count = collector->event_count,
                           .worker = worker};
    share.duration.has_self = region;
    share.duration.self = wall_ns - line->nested_ns;
    if (!line->whole)
        hwt_make_partial(&share.duration, still_open);
    for (size_t slot = 0; slot < collector->event_count; slot++)
        figures[slot] = figure_of(collector, line, slot);
    hwt_merge_result(&collector->merger, &share);
}

static struct worker worker_of(struct pool *pool, const struct sheet *sheet)
{
    uint32_t threads = LOAD(sheet->threads);
    if (threads > 1)
        return (struct worker){hwt_pool_text(pool, "%u threads of %d", threads, sheet->pid), sheet->pid, 0};
    return (struct worker){hwt_pool_text(pool, "%.15s-%d", sheet->thread_name, sheet->tid), sheet->pid,
                           sheet->tid};
}

static void collect_sheet(struct collector *collector, const struct sheet *sheet)
{
    struct document *document = collector->document;
    collector->sheet = sheet;
    collector->event_count = sheet->event_count;
    collector->line_count = 0;
    read_lines(collector);
    struct worker worker = worker_of(&document->pool, sheet);
    struct figure *figures = POOL_ARRAY(&collector->scratch, struct figure, collector->event_count);
    for (size_t i = 0; figures && i < collector->line_count; i++)
        merge_line(collector, &collector->lines[i], worker, figures);
    document->pool.failed |= collector->scratch.failed;
    hwt_pool_free(&collector->scratch);
}

struct sheets {
    struct sheet **newest_first;
    size_t count;
    uint64_t entries;
    uint64_t lost_calls;
    double marker_ns;
};

static uint64_t count_entries(struct ledger *ledger, const struct sheet *sheet)
{
    uint64_t count = 0;
    ledger_offset previous = 0;
    for (ledger_offset offset = LOAD_ACQUIRE(sheet->first_entry); offset > previous; count++) {
        const struct ledger_entry *entry = hwt_ledger_at(ledger, offset, sizeof *entry);
        previous = offset;
        offset = entry ? LOAD_ACQUIRE(entry->next) : 0;
    }
    return count;
}

static struct sheets claim_sheets(struct ledger *ledger, int only_pid, struct pool *pool)
{
    struct sheets sheets = {0};
    ledger_offset offset = LOAD_ACQUIRE(hwt_ledger_head(ledger)->newest_sheet);
    for (size_t steps = 0; steps < LEDGER_SIZE / sizeof(struct sheet); steps++) {
        struct sheet *sheet = hwt_ledger_at(ledger, offset, sizeof *sheet);
        if (!sheet ||
            !hwt_ledger_at(ledger, offset, sizeof *sheet + sheet->event_count * sizeof *sheet->labels))
            break;
        offset = sheet->previous;
        if ((only_pid && sheet->pid != only_pid) || (!ledger->guest && FETCH_ADD(sheet->reported, 1)))
            continue;
        struct sheet **claimed = POOL_APPEND(pool, sheets.newest_first, sheets.count);
        if (claimed)
            *claimed = sheet;
        sheets.entries += count_entries(ledger, sheet);
        sheets.lost_calls += LOAD(sheet->lost_calls);
        /* The quickest measurement is the one that was least disturbed. */
        double marker_ns = (double)LOAD(sheet->marker_ns);
        if (marker_ns > 0 && (sheets.marker_ns == 0 || marker_ns < sheets.marker_ns))
            sheets.marker_ns = marker_ns;
    }
    return sheets;
}

static void add_caveats(struct document *document, struct ledger *ledger, const struct sheets *sheets,
                        size_t first)
{
    const struct ledger_head *head = hwt_ledger_head(ledger);
    unsigned long long lost_workers = LOAD(head->lost_workers);
    const char *lost =
        hwt_pool_text(&document->pool, "%llu workers could not be counted, for want of memory", lost_workers);
    for (size_t i = first; i < document->result_count; i++) {
        struct result *result = &document->results[i];
        if (result->kind != RESULT_REGION)
            continue;
        for (size_t j = 0; lost_workers && j <= result->figure_count; j++)
            hwt_make_partial(hwt_figure_at(result, j), lost);
        if (result->calls &&
            result->duration.value < (long double)result->calls * sheets->marker_ns * TRUSTED_MULTIPLE)
            result->warning = "too short to trust: a call takes less than ten times what its markers cost";
    }
    document->marker_ns = sheets->marker_ns;
    const char *note = hwt_ledger_text(ledger, LOAD_ACQUIRE(head->note));
    if (note)
        hwt_document_note(document, note);
    if (lost_workers)
        hwt_document_note(document, lost);
    if (sheets->lost_calls)
        hwt_document_note(
            document,
            hwt_pool_text(&document->pool,
                          "%llu calls went unrecorded, past the limit on a region's name (%d bytes), depth "
                          "(%d) or number; the regions around them include them.",
                          (unsigned long long)sheets->lost_calls, REGION_NAME_MAX_BYTES, REGION_MAX_DEPTH));
}

int hwt_ledger_report(struct ledger *ledger, int only_pid, struct document *document)
{
    /* From here on, a record that cannot be reached is one that is not there. */
    if (hwt_sys_make_usable(&ledger->mapping, LOAD(hwt_ledger_head(ledger)->used) + EVENT_LIST_MAX_BYTES) <
        0) {
        document->pool.failed = true;
        return -ENOMEM;
    }
    struct sheets sheets = claim_sheets(ledger, only_pid, &document->pool);
    size_t first = document->result_count;
    int result = 0;
    /* Sessions come first in the report, and regions after them. */
    for (uint32_t kind = RESULT_SESSION; kind <= RESULT_REGION && result == 0; kind++) {
        size_t of_kind = 0;
        for (size_t i = 0; i < sheets.count; i++)
            of_kind += sheets.newest_first[i]->kind == kind;
        bool list_workers = of_kind > 1 && sheets.entries <= MOST_SHARES_LISTED;
        struct collector collector = {
            .ledger = ledger,
            .document = document,
            .merger = {.document = document, .flags = ABSORB_SPREAD | (list_workers ? ABSORB_WORKER : 0)}};
        for (size_t i = sheets.count; i-- > 0;)
            if (sheets.newest_first[i]->kind == kind)
                collect_sheet(&collector, sheets.newest_first[i]);
        result = hwt_merge_finish(&collector.merger);
    }
    add_caveats(document, ledger, &sheets, first);
    return document->pool.failed ? -ENOMEM : result;
}
