/* hwtally_list: every named event, tried out for this user. It is tried with descendants, as `stat` counts,
 * since a thread on its own can sometimes count more. */
#include "set/describe.h"
#include "set/set.h"
#include "sys/isolate.h"

#include <fnmatch.h>

struct entry {
    const char *name;
    const char *description;
    enum event_kind kind;
};

/* There are thousands of tracepoints, so the first of a class is tried and stands for the rest. */
struct tracepoint_class {
    bool was_tried;
    hwtally_description found;
};

struct catalogue {
    struct event_list list;
    bool by_kind; /* the pattern is the name of a kind, and not a glob */
    enum event_kind kind;
    const char *glob;

    struct entry *entries;
    size_t count;
    size_t next;
    struct tracepoint_class system_calls; /* an ordinary user may count these */
    struct tracepoint_class other_tracepoints;
    hwtally_description found;
};

static bool is_wanted(const struct catalogue *catalogue, const char *name, enum event_kind kind)
{
    if (catalogue->by_kind)
        return kind == catalogue->kind;
    return fnmatch(catalogue->glob, name, FNM_CASEFOLD) == 0;
}

static void collect(void *context, const char *name, enum event_kind kind, const char *description)
{
    struct catalogue *catalogue = context;
    if (!is_wanted(catalogue, name, kind))
        return;

    struct pool *pool = &catalogue->list.pool;
    struct entry *entry = POOL_APPEND(pool, catalogue->entries, catalogue->count);
    if (entry)
        *entry = (struct entry){hwt_pool_copy(pool, name), hwt_pool_copy(pool, description), kind};
}

static int collect_all(void *context)
{
    struct catalogue *catalogue = context;
    hwt_for_each_event(&catalogue->list, &(struct event_callback){collect, catalogue});
    return catalogue->list.pool.failed ? -ENOMEM : 0;
}

/* A tracepoint is only planned, which checks tracefs and this user's rights: closing one again would take 60
 * ms. An alias that needs a parameter cannot be opened as it stands, and the parser's message says so. */
static int try_event(struct pool *pool, const struct entry *entry, hwtally_description *found)
{
    struct plan *plan = nullptr;
    hwtally_counters *set = nullptr;
    hwtally_error error;
    int result =
        hwt_plan(entry->name, &(hwtally_options){.flags = HWTALLY_DESCENDANTS}, CAUSE_NONE, &plan, &error);
    if (plan)
        hwt_plan_allow_peak(plan);
    if (plan && entry->kind != KIND_TRACEPOINT)
        result = hwt_set_open(plan, 0, &set, &error);

    *found = (hwtally_description){
        .size = sizeof *found, .unit = COUNT_UNIT, .mode = "all", .source = "perf", .reason = error.message};
    if (plan && result == 0) {
        const struct outcome *outcome = set ? hwt_set_outcome(set, 0) : &plan->outcomes[0];
        *found = hwt_describe(&plan->events.events[0], outcome);
        if (hwt_is_available(outcome))
            found->reason = nullptr;
    }

    found->unit = hwt_pool_copy(pool, found->unit);
    found->reason = hwt_pool_copy(pool, found->reason);
    hwtally_close(set);
    hwt_plan_free(plan);
    return result == -ENOMEM ? result : 0;
}

static int try_tracepoint(struct catalogue *catalogue, const struct entry *entry)
{
    struct tracepoint_class *class = &catalogue->other_tracepoints;
    if (hwt_after(entry->name, "syscalls:"))
        class = &catalogue->system_calls;

    int result = 0;
    if (!class->was_tried)
        result = try_event(&catalogue->list.pool, entry, &class->found);
    class->was_tried = true;

    catalogue->found = class->found;
    return result;
}

static int describe_next(void *context)
{
    struct catalogue *catalogue = context;
    const struct entry *entry = &catalogue->entries[catalogue->next++];

    int result = 0;
    if (entry->kind == KIND_TRACEPOINT)
        result = try_tracepoint(catalogue, entry);
    else
        result = try_event(&catalogue->list.pool, entry, &catalogue->found);

    catalogue->found.name = entry->name;
    catalogue->found.kind = hwt_kind_names[entry->kind];
    catalogue->found.description = entry->description;
    return catalogue->list.pool.failed ? -ENOMEM : result;
}

/* A pattern with no wildcards matches any name that contains it. */
static void use_pattern(struct catalogue *catalogue, const char *pattern)
{
    int kind = hwt_word_index(pattern, hwt_kind_names, KIND_COUNT);
    if (kind >= 0) {
        catalogue->by_kind = true;
        catalogue->kind = (enum event_kind)kind;
    } else if (strpbrk(pattern, "*?[")) {
        catalogue->glob = pattern;
    } else {
        catalogue->glob = hwt_pool_text(&catalogue->list.pool, "*%s*", pattern);
    }
}

int hwtally_list(const char *pattern, int (*callback)(const hwtally_description *event, void *context),
                 void *context)
{
    if (!callback)
        return -EINVAL;
    struct catalogue catalogue = {};
    use_pattern(&catalogue, pattern ? pattern : "*");

    /* The caller's function runs outside the isolation. */
    int result = hwt_sys_isolate(collect_all, &catalogue, 0);
    while (result == 0 && catalogue.next < catalogue.count) {
        result = hwt_sys_isolate(describe_next, &catalogue, 0);
        if (result == 0)
            result = callback(&catalogue.found, context);
    }

    hwt_pool_free(&catalogue.list.pool);
    return result;
}
