/* Mapping the counters' pages, and keeping the times from the last read(). */
#include "read/registers.h"

#include "sys/clock.h"

struct mapped_group {
    const struct registers *registers;
    struct group *group;
    perf_page *page;        /* the leader's */
    uint32_t lock_of_times; /* the page's, when the times were read */

    /* For while the group is off the PMU. */
    bool counts_are_kept;
    uint32_t lock_of_counts;
    struct group_counts counts;
};

/* Only a group that is on the PMU is sure to have its page written when the thread sleeps or moves. The
 * kernel never touches those of another core type. It also shows that a group with no register is off the
 * PMU, and not counting where it cannot be seen. nullptr if there is no such group. */
static const struct group *any_group_on_pmu(const struct registers *registers)
{
    for (size_t i = 0; i < registers->group_count; i++)
        if (registers->groups[i].page->index)
            return registers->groups[i].group;
    return nullptr;
}

/* A group that is rotated out, or of another core type, keeps its counts until its page moves. */
uint64_t hwt_count_without_register(const struct mapped_counter *counter)
{
    struct mapped_group *mapped = counter->owner;
    if (!LOAD(mapped->counts_are_kept) || mapped->page->lock != mapped->lock_of_counts) {
        mapped->lock_of_counts = mapped->page->lock;
        bool is_off_pmu = !mapped->page->index && any_group_on_pmu(mapped->registers);
        bool has_counts = hwt_group_read(mapped->group, &mapped->counts);
        STORE(mapped->counts_are_kept, has_counts && is_off_pmu);
    }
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

static bool times_still_hold(const struct registers *registers, uint64_t now)
{
    if (!LOAD(registers->times_are_kept) || now >= registers->moment + READING_KEPT_FOR_NS)
        return false;

    for (size_t i = 0; i < registers->group_count; i++)
        if (registers->groups[i].page->lock != registers->groups[i].lock_of_times)
            return false;
    return true;
}

static void find_paces(struct registers *registers, const struct group *on_pmu)
{
    memset(registers->pace, 0, registers->slot_count * sizeof *registers->pace);
    for (size_t i = 0; i < registers->count; i++) {
        const struct mapped_counter *counter = &registers->counters[i];
        struct reading *pace = &registers->pace[counter->slot];
        const struct group *group = counter->owner->group;
        if (!group->counters[counter->position].member->on_core_types_time ||
            group->core_type == on_pmu->core_type)
            pace->enabled = 1;
        if (counter->page->index)
            pace->running = 1;
    }
}

/* On a hybrid CPU the innermost event has a counter for each core type. The one that is counting goes last,
 * so that an interval holds as much of the library on one type as on another. */
static void put_running_part_last(struct registers *registers)
{
    struct mapped_counter *last = registers->last;
    for (struct mapped_counter *other = registers->counters; other < last && !last->page->index; other++) {
        if (other->slot != last->slot || !other->page->index)
            continue;

        struct mapped_counter running = *other;
        *other = *last;
        *last = running;
    }
}

/* The locks are noted first, so that any change from here on shows in them. */
static OUT_OF_LINE void read_times_again(struct registers *registers)
{
    for (size_t i = 0; i < registers->group_count; i++)
        registers->groups[i].lock_of_times = registers->groups[i].page->lock;
    const struct group *on_pmu = any_group_on_pmu(registers);
    if (on_pmu)
        find_paces(registers, on_pmu);
    put_running_part_last(registers);

    memset(registers->kept, 0, registers->slot_count * sizeof *registers->kept);
    hwt_read_forwards(registers->system_calls, hwt_into_readings(registers->kept, EDGE_CLOSING), 0);
    registers->moment = hwt_sys_now();
    STORE(registers->times_are_kept, on_pmu != nullptr);
}

static void add_times(struct reader *reader, struct destination to, uint64_t now)
{
    struct registers *registers = (struct registers *)reader;
    uint64_t elapsed = 0;
    if (!times_still_hold(registers, now))
        read_times_again(registers);
    else if (now > registers->moment)
        elapsed = now - registers->moment;

    for (size_t slot = registers->first_slot; slot < registers->end_slot; slot++) {
        const struct reading *kept = &registers->kept[slot];
        const struct reading *pace = &registers->pace[slot];
        hwt_add_reading(to, slot,
                        (struct reading){0, kept->enabled + elapsed * pace->enabled,
                                         kept->running + elapsed * pace->running});
    }
}

static void forget_what_is_kept(struct reader *reader)
{
    struct registers *registers = (struct registers *)reader;
    STORE(registers->times_are_kept, false);
    for (size_t i = 0; i < registers->group_count; i++)
        STORE(registers->groups[i].counts_are_kept, false);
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
        perf_page *page = nullptr;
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

    perf_page *page = nullptr;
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
    if (counter->slot < registers->first_slot)
        registers->first_slot = counter->slot;
    if (counter->slot >= registers->end_slot)
        registers->end_slot = counter->slot + 1;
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

int hwt_registers_open(struct registers *registers, struct pool *pool, struct group *groups, size_t count,
                       struct reader_list system_calls, size_t slot_count)
{
    static const struct way_of_reading way = {.name = SYS_REGISTER_INSTRUCTION,
                                              .add = add_times,
                                              .switched = forget_what_is_kept,
                                              .map_again = map_again,
                                              .close = unmap_pages};

    /* A core type's clock has no counts. */
    for (; count && groups->kind == GROUP_CORE_TYPE_CLOCK; count--)
        groups++;
    if (count == 0)
        return -ENOENT;

    registers->groups = POOL_ARRAY(pool, struct mapped_group, count);
    registers->kept = POOL_ARRAY(pool, struct reading, slot_count);
    registers->pace = POOL_ARRAY(pool, struct reading, slot_count);
    if (!registers->groups || !registers->kept || !registers->pace)
        return -ENOMEM;

    registers->system_calls = system_calls;
    registers->slot_count = slot_count;
    registers->first_slot = slot_count;
    registers->reader.way = &way;
    registers->group_count = count;
    for (size_t i = 0; i < count; i++)
        registers->groups[i] = (struct mapped_group){.registers = registers, .group = &groups[i]};

    int result = map_counters(registers, pool, false);
    if (result == 0)
        result = map_counters(registers, pool, true);

    if (result < 0)
        unmap_pages(&registers->reader);
    else
        registers->is_open = true;
    return result;
}
