/* hwtally_list: every named event, tried out for this user. It is tried with descendants, as `stat` counts,
 * since a thread on its own can sometimes count more. */
#include "set/describe.h"
#include "sys/isolate.h"

#include <fnmatch.h>

struct entry {
    const char *name;
    const char *description;
    enum event_kind kind;
};

struct catalogue {
    struct event_list list;
    const char *glob;
    const char *kind;
    struct entry *entries;
    size_t count;
    size_t next;
    hwtally_description classes[2]; /* of tracepoints */
    hwtally_description found;
};

static void collect(void *context, const char *name, enum event_kind kind, const char *description)
{
    struct catalogue *catalogue = context;
    struct pool *pool = &catalogue->list.pool;
    if (catalogue->kind ? catalogue->kind != hwt_kind_names[kind]
                        : fnmatch(catalogue->glob, name, FNM_CASEFOLD) != 0)
        return;
    struct entry *entry = POOL_APPEND(pool, catalogue->entries, catalogue->count);
    if (entry)
        *entry = (struct entry){hwt_pool_copy(pool, name), hwt_pool_copy(pool, description), kind};
}

/* A tracepoint is only planned, which checks tracefs and this user's rights: closing one again would take 60
 * ms. An alias that needs a parameter cannot be opened as it stands, and the parser's message says so. */
static int probe(struct pool *pool, const struct entry *entry, hwtally_description *found)
{
    struct plan *plan = NULL;
    hwtally_counters *set = NULL;
    hwtally_error error;
    int result =
        hwt_plan(entry->name, &(hwtally_options){.flags = HWTALLY_DESCENDANTS}, CAUSE_NONE, &plan, &error);
    if (plan && entry->kind != KIND_TRACEPOINT)
        result = hwt_set_open(plan, 0, &set, &error);
    *found = (hwtally_description){
        .size = sizeof *found, .unit = COUNT_UNIT, .mode = "all", .source = "perf", .reason = error.message};
    if (plan && result == 0) {
        const struct outcome *outcome = set ? set->outcomes : plan->outcomes;
        *found = hwt_describe(plan->events.events, outcome);
        if (!(outcome->scaling.flags & SCALING_UNAVAILABLE))
            found->reason = NULL;
    }
    found->unit = hwt_pool_copy(pool, found->unit);
    found->reason = hwt_pool_copy(pool, found->reason);
    hwtally_close(set);
    hwt_plan_free(plan);
    return result == -ENOMEM ? result : 0;
}

/* There are thousands of tracepoints, so one stands for all. System calls' are a class of
 * their own, since an ordinary user may count them. */
static int describe_next(void *context)
{
    struct catalogue *catalogue = context;
    struct pool *pool = &catalogue->list.pool;
    const struct entry *entry = &catalogue->entries[catalogue->next++];
    hwtally_description *found = &catalogue->found;
    hwtally_description *class = &catalogue->classes[hwt_after(entry->name, "syscalls:") != NULL];
    bool in_class = entry->kind == KIND_TRACEPOINT;
    int result = 0;
    if (!in_class || !class->size)
        result = probe(pool, entry, in_class ? class : found);
    if (in_class)
        *found = *class;
    found->name = entry->name;
    found->kind = hwt_kind_names[entry->kind];
    found->description = entry->description;
    return pool->failed ? -ENOMEM : result;
}

static int collect_all(void *context)
{
    struct catalogue *catalogue = context;
    hwt_for_each_event(&catalogue->list, &(struct event_callback){collect, catalogue});
    return catalogue->list.pool.failed ? -ENOMEM : 0;
}

int hwtally_list(const char *pattern, int (*visit)(const hwtally_description *event, void *context),
                 void *context)
{
    if (!visit)
        return -EINVAL;
    struct catalogue catalogue = {.glob = pattern ? pattern : "*"};
    struct pool *pool = &catalogue.list.pool;
    int kind = hwt_word_index(catalogue.glob, hwt_kind_names, KIND_COUNT);
    if (kind >= 0)
        catalogue.kind = hwt_kind_names[kind];
    if (!strpbrk(catalogue.glob, "*?["))
        catalogue.glob = hwt_pool_text(pool, "*%s*", catalogue.glob);

    /* The caller's function runs outside the isolation. */
    int result = hwt_sys_isolate(collect_all, &catalogue, 0);
    while (result == 0 && catalogue.next < catalogue.count) {
        result = hwt_sys_isolate(describe_next, &catalogue, 0);
        if (result == 0)
            result = visit(&catalogue.found, context);
    }
    hwt_pool_free(pool);
    return result;
}
