/* The made-up PMU drivers: which events each accepts, and which counters those take. */
#include "kernel.h"

#include <errno.h>

enum {
    INTEL_SLOTS = 0x400,
    INTEL_FIRST_METRIC = 0x8000,
    INTEL_METRIC_STEP = 0x100,
    INTEL_ANY_THREAD = 1 << 21
};
enum { ARM_COMMON_EVENTS = 64, ARM_PC_WRITE_RETIRED = 0x0c };

/* For events whose real codes no test needs. */
#define MADE_UP_CODE(attr, config) (UINT64_C(1) << 60 | (uint64_t)(attr)->type << 32 | (config))

/* intel_perfmon_event_map, amd_zen4_perfmon_event_map and armv8_pmuv3_perf_map. 0 is no such event. */
static const uint64_t generic_codes[DRIVER_WHOLE_MACHINE + 1][PERF_COUNT_HW_MAX] = {
    [DRIVER_PLAIN] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
    [DRIVER_INTEL] = {0x3c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5, 0x13c, 0, 0, 0x300},
    [DRIVER_AMD] = {0x76, 0xc0, 0xff60, 0x964, 0xc2, 0xc3, 0, 0xa9, 0, 0x100000120},
    [DRIVER_ARM] = {0x11, 0x08, 0x04, 0x03, 0x21, 0x10, 0x1d, 0x23, 0x24, 0},
};

/* armv8_pmuv3_perf_cache_map: the loads and load misses of each cache. */
static const uint64_t arm_cache_codes[PERF_COUNT_HW_CACHE_MAX][2] = {
    {0x04, 0x03}, {0x14, 0x01}, {0x36, 0x37}, {0x25, 0x05}, {0x26, 0x02}, {0x12, 0x10}};

uint64_t fake_cycles_code(const struct fake_pmu *pmu)
{
    return generic_codes[pmu->driver][PERF_COUNT_HW_CPU_CYCLES];
}

static bool core_has(const struct fake_pmu *pmu, uint64_t code)
{
    return pmu->driver != DRIVER_ARM || code >= ARM_COMMON_EVENTS || (pmu->common_events >> code & 1);
}

bool fake_is_metric(const struct fake_pmu *pmu, uint64_t code)
{
    uint64_t position = (code - INTEL_FIRST_METRIC) / INTEL_METRIC_STEP;
    return code % INTEL_METRIC_STEP == 0 && position < pmu->topdown_metrics;
}

double fake_rate_of(const struct fake_event *event, enum activity activity)
{
    const struct fake_pmu *pmu = event->pmu;
    if (pmu->driver == DRIVER_WHOLE_MACHINE)
        return pmu->rate;
    if (fake.dead || activity == IN_KERNEL || event->is_software || !core_has(pmu, event->code))
        return 0;
    if (activity == IN_LOOP)
        return event->code == fake_cycles_code(pmu) ||
               event->code == generic_codes[pmu->driver][PERF_COUNT_HW_INSTRUCTIONS];

    for (size_t i = 0; i < MOST_FAKE_RATES; i++)
        if (pmu->rates[i].code == event->code)
            return pmu->rates[i].per_ns;
    return pmu->rate;
}

/* x86_setup_perfctr and armpmu_map_hw_event. */
static int map_hardware_event(struct fake_event *event, uint64_t config)
{
    const struct fake_pmu *pmu = event->pmu;
    if (config >= PERF_COUNT_HW_MAX)
        return -EINVAL;

    event->code = generic_codes[pmu->driver][config];
    if (pmu->driver == DRIVER_ARM && config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS &&
        !core_has(pmu, event->code))
        event->code = ARM_PC_WRITE_RETIRED;

    if (!event->code || (pmu->lacks_generic >> config & 1) || !core_has(pmu, event->code))
        return -ENOENT;
    return 0;
}

/* armpmu_map_cache_event looks at the three low bytes alone. */
static int map_cache_event(struct fake_event *event, uint64_t config)
{
    uint8_t cache = (uint8_t)config;
    uint8_t operation = (uint8_t)(config >> 8);
    uint8_t result = (uint8_t)(config >> 16);
    if (cache >= PERF_COUNT_HW_CACHE_MAX || result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
        return -EINVAL;
    if (event->pmu->driver != DRIVER_ARM) {
        event->code = MADE_UP_CODE(&event->attr, config);
        return 0;
    }

    event->code = arm_cache_codes[cache][result];
    if (operation != PERF_COUNT_HW_CACHE_OP_READ || !event->code || !core_has(event->pmu, event->code))
        return -ENOENT;
    return 0;
}

/* intel_pmu_hw_config. Arm's armpmu_map_raw_event takes any number, whether the core has it or not. */
static int map_raw_event(struct fake_event *event)
{
    event->code = event->attr.config;
    if (event->pmu->driver != DRIVER_INTEL)
        return 0;

    if (fake_is_metric(event->pmu, event->code) && event->leader->code != INTEL_SLOTS)
        return -EINVAL;
    if ((event->code & INTEL_ANY_THREAD) && fake.may_not_count_cpus)
        return -EACCES;
    return 0;
}

static struct fake_pmu *pmu_of_type(uint64_t type)
{
    for (size_t i = 0; i < fake.pmu_count; i++)
        if (fake.pmus[i].type == type)
            return &fake.pmus[i];
    return nullptr;
}

/* The PMU for an event that names none: the first, or on Arm the one that the event's CPU has. */
static struct fake_pmu *default_pmu(int cpu)
{
    struct fake_pmu *pmu = &fake.pmus[0];
    if (fake.pmu_count == 0 || pmu->driver == DRIVER_WHOLE_MACHINE)
        return nullptr;
    if (pmu->driver == DRIVER_ARM && cpu > 0)
        return &fake.pmus[cpu];
    return pmu;
}

/* perf_init_event. Linux 5.10 knows no core type in the upper half of a config. 6.1 does, but its Arm driver
 * lacks PERF_PMU_CAP_EXTENDED_HW_TYPE. */
static struct fake_pmu *pmu_for_generic(const struct fake_event *event, uint64_t *config)
{
    uint64_t type = *config >> 32;
    if (!type || fake.release == 510)
        return default_pmu(event->cpu);

    *config = (uint32_t)*config;
    struct fake_pmu *pmu = pmu_of_type(type);
    if (pmu && pmu->driver == DRIVER_ARM && fake.release == 601)
        return nullptr;
    return pmu;
}

int fake_init_event(struct fake_event *event)
{
    uint32_t type = event->attr.type;
    uint64_t config = event->attr.config;
    if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
        event->pmu = pmu_for_generic(event, &config);
    else if (type == PERF_TYPE_RAW)
        event->pmu = default_pmu(event->cpu);
    else
        event->pmu = pmu_of_type(type);
    if (!event->pmu)
        return -ENOENT;

    /* x86_pmu_event_init and armpmu_event_init refuse a CPU of another core type. */
    if (event->pmu->driver != DRIVER_WHOLE_MACHINE && event->cpu >= 0 && event->pmu != &fake.pmus[event->cpu])
        return -ENOENT;

    if (type == PERF_TYPE_HARDWARE)
        return map_hardware_event(event, config);
    if (type == PERF_TYPE_HW_CACHE)
        return map_cache_event(event, config);
    return map_raw_event(event);
}

static bool take_fixed(struct taken *taken, unsigned number)
{
    bool is_free = !(taken->fixed >> number & 1);
    taken->fixed |= 1U << number;
    return is_free;
}

/* Intel's event constraints, and armv8pmu_get_event_idx. */
bool fake_take_counter(const struct fake_pmu *pmu, struct taken *taken, uint64_t code)
{
    enum { CYCLES, INSTRUCTIONS, REF_CYCLES, SLOTS, FIRST_METRIC };
    const uint64_t *codes = generic_codes[DRIVER_INTEL];
    bool is_intel = pmu->driver == DRIVER_INTEL;
    if (pmu->driver == DRIVER_WHOLE_MACHINE)
        return true;

    /* These can go nowhere else. */
    if (is_intel && code == codes[PERF_COUNT_HW_REF_CPU_CYCLES])
        return take_fixed(taken, REF_CYCLES);
    if (is_intel && code == INTEL_SLOTS)
        return pmu->topdown_metrics && take_fixed(taken, SLOTS);
    if (fake_is_metric(pmu, code))
        return take_fixed(taken, FIRST_METRIC + (unsigned)(code - INTEL_FIRST_METRIC) / INTEL_METRIC_STEP);

    if ((is_intel || pmu->driver == DRIVER_ARM) && code == fake_cycles_code(pmu) && take_fixed(taken, CYCLES))
        return true;
    if (is_intel && code == codes[PERF_COUNT_HW_INSTRUCTIONS] && take_fixed(taken, INSTRUCTIONS))
        return true;
    return taken->general++ < pmu->counters;
}
