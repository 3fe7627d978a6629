/* The simulator keeps a tally for the set's target, which any thread can ask for. It has no times. */
#include "read/simulated.h"

#include "sys/simulator.h"

struct simulated_reader {
    struct reader reader;
    struct slot_items slots;
    uintptr_t tally;
};

/* It takes the same instructions whatever the counts, so that the markers can subtract them. */
static void add(struct reader *reader, struct destination to, [[maybe_unused]] uint64_t now)
{
    const struct simulated_reader *simulated = (struct simulated_reader *)reader;
    struct tally tally = {};
    hwt_sys_read_tally(simulated->tally, &tally);

    for (size_t i = 0; i < simulated->slots.count; i++) {
        struct slot_item slot = simulated->slots.items[i];
        struct reading reading = {};
        for (unsigned costs = slot.item; costs; costs &= costs - 1)
            reading.raw += tally.costs[__builtin_ctz(costs)];
        hwt_add_reading(to, slot.slot, reading);
    }
}

static unsigned scope_of(const struct target *target)
{
    unsigned scope = 0;
    if (target->kind == TARGET_OWN_PROCESS)
        scope |= SIM_PRESENT_THREADS;
    if (target->follows_threads)
        scope |= SIM_NEW_THREADS;
    if (target->follows_children)
        scope |= SIM_NEW_PROCESSES;
    return scope;
}

struct reader *hwt_simulated_open(struct pool *pool, const struct plan *plan, struct outcome *outcomes)
{
    static const struct way_of_reading way = {
        .name = "the simulated PMU", .counts_while_off = true, .add = add};

    struct slot_items slots = plan->from_simulator;
    uintptr_t tally = hwt_sys_ask_simulator(SIM_OPEN_TALLY, scope_of(&plan->target), 0);
    if (tally == 0) {
        for (size_t i = 0; i < slots.count; i++)
            hwt_outcome_refuse(&outcomes[slots.items[i].slot], hwt_diagnosis(CAUSE_SIMULATOR_FULL));
        return nullptr;
    }

    struct simulated_reader *simulated = POOL_ARRAY(pool, struct simulated_reader, 1);
    if (!simulated)
        return nullptr;
    *simulated = (struct simulated_reader){.reader.way = &way, .slots = slots, .tally = tally};
    return &simulated->reader;
}
