/* Mapping the counters' pages, and keeping each group's times from its last read(). */
#include "read/registers.h"

#include "sys/clock.h"

struct mapped_group {
    struct group *group;
    perf_page *page; /* the leader's */
    uint32_t lock;   /* the page's, when `counts` were read */
    bool is_kept;    /* `counts` and the clock give the present times, unless the lock has moved */
    bool is_on_pmu;  /* it was when `counts` were read */
    uint64_t moment; /* when that was */
    struct group_counts counts;
};

static void read_again(struct mapped_group *mapped)
{
    mapped->lock = mapped->page->lock;
    mapped->is_on_pmu = mapped->page->index != 0;
    bool has_counts = hwt_group_read(mapped->group, &mapped->counts);
    mapped->moment = hwt_sys_now();

    /* With no register and no time missed, the group is running where it cannot be seen. */
    bool predictable = mapped->is_on_pmu || mapped->counts.running < mapped->counts.enabled;
    STORE(mapped->is_kept, has_counts && predictable);
}

static bool is_unchanged(const struct mapped_group *mapped)
{
    return LOAD(mapped->is_kept) && mapped->page->lock == mapped->lock;
}

uint64_t hwt_count_without_register(const struct mapped_counter *counter)
{
    /* A group that is off the PMU, by rotation or on the other core type, keeps its count until its page
     * moves. */
    struct mapped_group *mapped = counter->owner;
    if (mapped->is_on_pmu || !is_unchanged(mapped))
        read_again(mapped);
    return mapped->counts.raw[counter->position];
}

uint64_t hwt_registers_count_of(const struct registers *registers, uint32_t slot)
{
    uint64_t raw = 0;
    for (size_t i = 0; i < registers->count; i++)
        if (registers->counters[i].slot == slot)
            raw += hwt_register_count(&registers->counters[i]);
    return raw;
}

static void add_times_of_group(struct mapped_group *mapped, struct destination to, uint64_t now)
{
    uint64_t elapsed = 0;
    if (now >= mapped->moment + READING_KEPT_FOR_NS || !is_unchanged(mapped))
        read_again(mapped);
    else if (now > mapped->moment)
        elapsed = now - mapped->moment;

    uint64_t enabled = mapped->counts.enabled + elapsed;
    uint64_t running = mapped->counts.running + (mapped->is_on_pmu ? elapsed : 0);
    for (size_t i = 0; i < mapped->group->count; i++) {
        const struct member *member = mapped->group->counters[i].member;
        hwt_add_reading(to, member->slot, (struct reading){0, member->shares_time ? 0 : enabled, running});
    }
}

static void add_times(struct reader *reader, struct destination to, uint64_t now)
{
    struct registers *registers = (struct registers *)reader;
    for (size_t i = 0; i < registers->group_count; i++)
        add_times_of_group(&registers->groups[i], to, now);
}

static void forget_times(struct reader *reader)
{
    struct registers *registers = (struct registers *)reader;
    for (size_t i = 0; i < registers->group_count; i++)
        STORE(registers->groups[i].is_kept, false);
}

static void unmap_pages(struct reader *reader)
{
    struct registers *registers = (struct registers *)reader;
    for (size_t i = 0; i < registers->count; i++)
        hwt_sys_perf_unmap(registers->counters[i].page, 0);

    *registers = (struct registers){.reader = *reader};
}

static void use_page(struct mapped_counter *mapped, perf_page *page)
{
    mapped->page = page;
    if (mapped->position == 0)
        mapped->owner->page = page;
}

static int map_again(struct reader *reader)
{
    struct registers *registers = (struct registers *)reader;
    for (size_t i = 0; i < registers->count; i++) {
        struct mapped_counter *mapped = &registers->counters[i];
        perf_page *page = NULL;
        int result = hwt_sys_perf_map(mapped->owner->group->counters[mapped->position].descriptor, 0, &page);
        if (result < 0) {
            unmap_pages(reader);
            return result;
        }

        hwt_sys_perf_unmap(mapped->page, 0);
        use_page(mapped, page);
    }
    return 0;
}

static int map_counter(struct registers *registers, struct pool *pool, struct mapped_group *owner,
                       uint32_t position)
{
    /* A topdown metric's register holds fractions, not a count. */
    const struct counter *counter = &owner->group->counters[position];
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
    *mapped = (struct mapped_counter){.slot = counter->slot, .position = position, .owner = owner};
    use_page(mapped, page);
    registers->last = mapped;
    return 0;
}

static bool counts_instructions(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_HARDWARE && (uint32_t)attr->config == PERF_COUNT_HW_INSTRUCTIONS;
}

/* Maps either the counters of instructions or all the others. */
static int map_counters(struct registers *registers, struct pool *pool, bool instructions)
{
    for (size_t i = 0; i < registers->group_count; i++) {
        struct mapped_group *owner = &registers->groups[i];
        for (uint32_t position = 0; position < owner->group->count; position++) {
            if (counts_instructions(&owner->group->counters[position].member->attr) != instructions)
                continue;

            int result = map_counter(registers, pool, owner, position);
            if (result < 0)
                return result;
        }
    }
    return 0;
}

int hwt_registers_open(struct registers *registers, struct pool *pool, struct group *groups, size_t count)
{
    static const struct way_of_reading way = {.name = SYS_REGISTER_INSTRUCTION,
                                              .add = add_times,
                                              .switched = forget_times,
                                              .map_again = map_again,
                                              .close = unmap_pages};

    registers->groups = POOL_ARRAY(pool, struct mapped_group, count);
    if (!registers->groups)
        return -ENOMEM;
    registers->reader.way = &way;
    registers->group_count = count;
    for (size_t i = 0; i < count; i++)
        registers->groups[i].group = &groups[i];

    int result = map_counters(registers, pool, false);
    if (result == 0)
        result = map_counters(registers, pool, true);

    if (result < 0)
        unmap_pages(&registers->reader);
    else
        registers->is_open = true;
    return result;
}
