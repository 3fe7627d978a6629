#include "read/registers.h"

#include "read/tripwire.h"

static bool counts_instructions(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_INSTRUCTIONS;
}

static int map_counters(struct registers *registers, struct pool *pool, bool instructions)
{
    for (struct mapped_group *owner = registers->groups;
         owner != END_OF(registers->groups, registers->group_count); owner++) {
        for (uint32_t i = 0; i < owner->group->count; i++) {
            const struct counter *counter = &owner->group->counters[i];
            if (counts_instructions(&counter->member->attr) != instructions)
                continue;
            /* A topdown metric's register holds fractions, not a count. */
            if (counter->member->needs_slots)
                return -EOPNOTSUPP;
            perf_page *page = NULL;
            int result = hwt_sys_perf_map(counter->descriptor, 0, &page);
            if (result < 0)
                return result;
            struct mapped_counter *mapped = POOL_APPEND(pool, registers->counters, registers->count);
            if (!mapped) {
                hwt_sys_perf_unmap(page, 0);
                return -ENOMEM;
            }
            *mapped = (struct mapped_counter){page, counter->member->slot, i, owner};
            registers->last = mapped;
            if (i == 0)
                owner->page = page;
        }
    }
    return 0;
}

int hwt_registers_open(struct registers *registers, struct pool *pool, struct group *groups, size_t count)
{
    registers->groups = POOL_ARRAY(pool, struct mapped_group, count);
    if (!registers->groups)
        return -ENOMEM;
    registers->group_count = count;
    for (size_t i = 0; i < count; i++)
        registers->groups[i].group = &groups[i];
    int result = map_counters(registers, pool, false);
    if (result == 0)
        result = map_counters(registers, pool, true);
    if (result < 0)
        hwt_registers_close(registers);
    return result;
}

int hwt_registers_map_again(struct registers *registers)
{
    for (size_t i = 0; i < registers->count; i++) {
        struct mapped_counter *mapped = &registers->counters[i];
        perf_page *page = NULL;
        int result = hwt_sys_perf_map(mapped->owner->group->counters[mapped->position].descriptor, 0, &page);
        if (result < 0) {
            hwt_registers_close(registers);
            return result;
        }

        hwt_sys_perf_unmap(mapped->page, 0);
        mapped->page = page;
        if (mapped->position == 0)
            mapped->owner->page = page;
    }
    return 0;
}

void hwt_registers_close(struct registers *registers)
{
    for (size_t i = 0; i < registers->count; i++)
        hwt_sys_perf_unmap(registers->counters[i].page, 0);
    *registers = (struct registers){0};
}

void hwt_registers_forget(struct registers *registers)
{
    for (size_t i = 0; i < registers->group_count; i++)
        STORE(registers->groups[i].expires, 0);
}

static void refresh(struct mapped_group *mapped)
{
    mapped->lock = mapped->page->lock;
    bool has_register = mapped->page->index != 0;
    bool has_counts = hwt_group_read(mapped->group, &mapped->counts);
    mapped->moment = hwt_sys_now();
    mapped->running_mask = has_register ? UINT64_MAX : 0;
    /* With no register and no time missed, the group is running where it cannot be seen. */
    bool predictable = has_register || mapped->counts.running < mapped->counts.enabled;
    STORE(mapped->expires, has_counts && predictable ? mapped->moment + KEPT_FOR_NS : 0);
}

static bool is_current(const struct mapped_group *mapped, uint64_t now)
{
    return now < LOAD(mapped->expires) && mapped->page->lock == mapped->lock;
}

uint64_t hwt_count_without_register(const struct mapped_counter *counter)
{
    /* A group that is off the PMU, by rotation or on the other core type, keeps its count until its page
     * moves. */
    struct mapped_group *mapped = counter->owner;
    if (mapped->running_mask || !is_current(mapped, 0))
        refresh(mapped);
    return mapped->counts.raw[counter->position];
}

void hwt_registers_add_times(struct registers *registers, uint64_t now, struct destination to)
{
    for (struct mapped_group *mapped = registers->groups;
         mapped != END_OF(registers->groups, registers->group_count); mapped++) {
        uint64_t elapsed = 0;
        if (!is_current(mapped, now))
            refresh(mapped);
        else if (now > mapped->moment)
            elapsed = now - mapped->moment;
        uint64_t enabled = mapped->counts.enabled + elapsed;
        uint64_t running = mapped->counts.running + (elapsed & mapped->running_mask);
        for (size_t i = 0; i < mapped->group->count; i++) {
            const struct member *member = mapped->group->counters[i].member;
            hwt_add_reading(to, member->slot,
                            (struct reading){0, member->shares_time ? 0 : enabled, running});
        }
    }
}
