/* Carrying on after the host has closed a set's descriptors, as a daemon does with closefrom. */
#include "set/inside.h"
#include "sys/helper.h"
#include "sys/process.h"
#include "sys/seccomp.h"

struct replacement {
    hwtally_counters *set;
    struct counter **fresh; /* for each group */
    size_t opened;          /* groups */
    struct pool pool;
};

static int open_groups(void *context)
{
    struct replacement *replacement = context;
    const hwtally_counters *set = replacement->set;
    replacement->fresh = POOL_ARRAY(&replacement->pool, struct counter *, set->group_count);
    for (; replacement->opened < set->group_count; replacement->opened++) {
        const struct group *group = &set->groups[replacement->opened];
        struct counter *fresh = POOL_ARRAY(&replacement->pool, struct counter, group->count);
        int result = replacement->fresh && fresh ? hwt_group_open_again(group, fresh) : -ENOMEM;
        if (result < 0)
            return result;
        replacement->fresh[replacement->opened] = fresh;
    }
    return 0;
}

static void discard(const struct replacement *replacement)
{
    for (size_t i = 0; i < replacement->opened; i++)
        for (size_t j = replacement->set->groups[i].count; j-- > 0;)
            hwt_sys_close(replacement->fresh[i][j].descriptor);
}

/* In place, because another thread may be reading. */
static void install(const struct replacement *replacement)
{
    hwtally_counters *set = replacement->set;
    hwt_set_close_descriptors(set);
    for (size_t i = 0; i < set->group_count; i++) {
        struct group *group = &set->groups[i];
        for (size_t j = 0; j < group->count; j++) {
            STORE(group->counters[j].descriptor, replacement->fresh[i][j].descriptor);
            STORE(group->counters[j].id, replacement->fresh[i][j].id);
            hwt_store_reading(&group->counters[j].last, (struct reading){0});
        }
        STORE(group->closed, false);
    }
    STORE(set->was_closed, false);
}

/* The pages are the opener's to change. If another thread got here, the set is read the plain way from now
 * on. */
static void map_again(hwtally_counters *set)
{
    bool may_change = set->fast_token == hwt_thread_token && !LOAD(set->busy);
    if (!may_change || hwt_tripwire_map_again(&set->tripwire) < 0 ||
        hwt_registers_map_again(&set->registers) < 0)
        STORE(set->fast_token, UINT64_MAX);
}

/* Threads and children that had inherited the old counters do not get the new ones. */
static bool has_lost_heirs(const struct target *target)
{
    if (!target->follows_threads)
        return false;
    return !hwt_target_includes_caller(target) || hwt_sys_has_other_threads() ||
           (target->follows_children && hwt_sys_has_unreaped_children());
}

static int replace_counters(void *context)
{
    hwtally_counters *set = context;
    const struct target *target = &set->plan->target;
    /* An exec cannot be had again, and the cgroup's descriptor was not kept. */
    if (target->starts_at_exec || target->is_cgroup || hwt_sys_perf_is_lethal())
        return -ENOTSUP;

    struct replacement replacement = {.set = set};
    int result = hwt_sys_open_on_helper(open_groups, &replacement);
    if (result < 0)
        discard(&replacement);
    else
        install(&replacement);
    hwt_pool_free(&replacement.pool);
    if (result < 0)
        return result;

    map_again(set);
    if (has_lost_heirs(target))
        hwt_set_mark_incomplete(set, "the program closed the counters' descriptors, and threads or children "
                                     "that it had started by then are no longer counted");
    if (set->switched_on)
        hwt_set_switch(set, true);
    return 0;
}

bool hwt_set_reopen(hwtally_counters *set)
{
    /* The child of a vfork shares the set, but has descriptors of its own. */
    if (set->cannot_reopen || hwt_sys_process_id() != set->opener_process)
        return false;
    set->cannot_reopen = hwt_sys_isolate(replace_counters, set, WITHOUT_MALLOC) < 0;
    return !set->cannot_reopen;
}
