/* Carrying on after the host has closed a set's descriptors, as a daemon does with closefrom. */
#include "set/inside.h"
#include "sys/helper.h"
#include "sys/process.h"
#include "sys/seccomp.h"
#include "sys/usage.h"

struct replacement {
    hwtally_counters *set;
    struct counter **fresh; /* the new counters of each group */
    size_t opened;          /* how many groups have them so far */
    struct pool pool;
};

static int open_groups(void *context)
{
    struct replacement *replacement = context;
    const hwtally_counters *set = replacement->set;
    replacement->fresh = POOL_ARRAY(&replacement->pool, struct counter *, set->groups.count);
    if (!replacement->fresh)
        return -ENOMEM;

    while (replacement->opened < set->groups.count) {
        const struct group *group = &set->groups.items[replacement->opened];
        struct counter *fresh = POOL_ARRAY(&replacement->pool, struct counter, group->count);
        if (!fresh)
            return -ENOMEM;

        int result = hwt_group_open_again(set->plan, group, fresh);
        if (result < 0)
            return result;
        replacement->fresh[replacement->opened++] = fresh;
    }
    return 0;
}

static void discard(const struct replacement *replacement)
{
    for (size_t i = 0; i < replacement->opened; i++)
        for (size_t member = replacement->set->groups.items[i].count; member-- > 0;)
            hwt_sys_close(replacement->fresh[i][member].descriptor);
}

/* The counters are changed in place, because another thread may be reading them. */
static void install(const struct replacement *replacement)
{
    hwtally_counters *set = replacement->set;
    hwt_groups_close(&set->groups);

    for (size_t i = 0; i < set->groups.count; i++) {
        struct group *group = &set->groups.items[i];
        for (size_t member = 0; member < group->count; member++) {
            STORE(group->counters[member].descriptor, replacement->fresh[i][member].descriptor);
            STORE(group->counters[member].id, replacement->fresh[i][member].id);
            hwt_store_reading(&group->counters[member].last, (struct reading){});
        }
        STORE(group->closed, false);
    }
    STORE(set->failures.was_closed, false);
}

/* Threads and children that had inherited the old counters do not get the new ones. */
static bool may_have_lost_descendants(const struct target *target)
{
    if (!target->follows_threads)
        return false;
    if (!hwt_target_includes_caller(target) || hwt_sys_has_other_threads())
        return true;
    return target->follows_children && hwt_sys_has_unreaped_children();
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

    hwt_readers_map_again(&set->readers);
    if (may_have_lost_descendants(target))
        hwt_set_mark_incomplete(set, "the program closed the counters' descriptors, and threads or children "
                                     "that it had started by then are no longer counted");
    if (set->switched_on)
        hwt_set_switch(set, true);
    return 0;
}

bool hwt_set_reopen(hwtally_counters *set)
{
    /* The child of a vfork shares the set, but has descriptors of its own. */
    if (set->cannot_reopen || hwt_sys_process_id() != set->opener.process)
        return false;

    set->cannot_reopen = hwt_sys_isolate(replace_counters, set, WITHOUT_MALLOC) < 0;
    return !set->cannot_reopen;
}
