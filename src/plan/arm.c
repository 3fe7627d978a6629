/* The architecture fixes the numbers of its common events, and sysfs has an alias for each that a core
 * counts. */
#include "plan/arm.h"

#include "event/builtin.h"
#include "event/pmu.h"

enum { COMMON_EVENTS = 64, NUMBER_MASK = 0xffff };
enum { SOFTWARE_INCREMENT = 0x00, INSTRUCTIONS_RETIRED = 0x08, CPU_CYCLES = 0x11, CHAIN = 0x1e };

/* Where an event has two rows, the first that the core has is used. */
static const struct {
    struct builtin generic;
    uint8_t number;
} equivalents[] = {
    {HARDWARE(CPU_CYCLES), CPU_CYCLES},        {HARDWARE(INSTRUCTIONS), INSTRUCTIONS_RETIRED},
    {HARDWARE(CACHE_REFERENCES), 0x04},        {HARDWARE(CACHE_MISSES), 0x03},
    {HARDWARE(BRANCH_INSTRUCTIONS), 0x21},     {HARDWARE(BRANCH_INSTRUCTIONS), 0x0c},
    {HARDWARE(BRANCH_MISSES), 0x10},           {HARDWARE(BUS_CYCLES), 0x1d},
    {HARDWARE(STALLED_CYCLES_FRONTEND), 0x23}, {HARDWARE(STALLED_CYCLES_BACKEND), 0x24},
    {CACHE(L1D, READ, ACCESS), 0x04},          {CACHE(L1D, READ, MISS), 0x03},
    {CACHE(L1I, READ, ACCESS), 0x14},          {CACHE(L1I, READ, MISS), 0x01},
    {CACHE(LL, READ, ACCESS), 0x36},           {CACHE(LL, READ, MISS), 0x37},
    {CACHE(DTLB, READ, ACCESS), 0x25},         {CACHE(DTLB, READ, MISS), 0x05},
    {CACHE(ITLB, READ, ACCESS), 0x26},         {CACHE(ITLB, READ, MISS), 0x02},
    {CACHE(BPU, READ, ACCESS), 0x12},          {CACHE(BPU, READ, MISS), 0x10},
};

bool hwt_is_arm(const struct pmu *pmu)
{
    return pmu && hwt_after(pmu->name, "armv");
}

static uint64_t common_events_of(struct pool *pool, struct arm_core *core)
{
    if (core->has_looked)
        return core->common_events;
    core->has_looked = true;

    struct pool scratch = {};
    struct names aliases = hwt_pmu_names(&scratch, core->pmu, "events");
    for (size_t i = 0; i < aliases.count; i++) {
        const char *terms = hwt_pmu_file(&scratch, core->pmu->name, "events", aliases.items[i], "");
        const char *text = terms ? hwt_after(terms, "event=") : nullptr;
        uint64_t number = 0;
        if (text && hwt_parse_integer(text, &number) && number < COMMON_EVENTS)
            core->common_events |= UINT64_C(1) << number;
    }

    hwt_pool_free_scratch(&scratch, pool);
    return core->common_events;
}

bool hwt_arm_core_lacks(struct pool *pool, struct arm_core *core, const struct perf_event_attr *attr)
{
    if (!hwt_is_arm(core->pmu) || (attr->type != PERF_TYPE_RAW && attr->type != core->pmu->type))
        return false;

    /* Sysfs never lists these two, nor the implementer's own events. Armv7's aliases are a fixed list. */
    uint64_t number = attr->config & NUMBER_MASK;
    if (number == SOFTWARE_INCREMENT || number == CHAIN || number >= COMMON_EVENTS ||
        hwt_after(core->pmu->name, "armv7"))
        return false;

    uint64_t listed = common_events_of(pool, core);
    return listed && !(listed >> number & 1);
}

bool hwt_arm_make_raw(struct pool *pool, struct arm_core *core, struct perf_event_attr *attr)
{
    for (size_t i = 0; i < LENGTH(equivalents); i++) {
        if (equivalents[i].generic.type != attr->type || equivalents[i].generic.config != attr->config)
            continue;

        /* The planner proves these two by running them, so they need no word from sysfs. */
        unsigned number = equivalents[i].number;
        bool is_proved = number == CPU_CYCLES || number == INSTRUCTIONS_RETIRED;
        if (!is_proved && !(common_events_of(pool, core) >> number & 1))
            continue;

        attr->type = core->pmu->type;
        attr->config = number;
        return true;
    }
    return false;
}
