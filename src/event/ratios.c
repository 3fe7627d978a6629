#include "event/ratios.h"

#include "sys/usage.h"

#define WALL_TIME TOOL(WALL_NS)
#define CACHE(cache, operation, misses)                                                                      \
    {                                                                                                        \
        KIND_CACHE, PERF_TYPE_HW_CACHE,                                                                      \
            PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | (misses) << 16           \
    }
#define MISS_RATE(name, cache, operation)                                                                    \
    {                                                                                                        \
        name "-miss-rate", CACHE(cache, operation, 1), CACHE(cache, operation, 0), 100, "%"                  \
    }

const struct builtin hwt_wall_time = WALL_TIME;

const struct ratio hwt_ratios[] = {
    {"cpus-utilised", SOFTWARE(TASK_CLOCK), WALL_TIME, 1, "CPUs"},
    {"cpus-utilised", SOFTWARE(CPU_CLOCK), WALL_TIME, 1, "CPUs"},
    {"frequency", HARDWARE(CPU_CYCLES), SOFTWARE(TASK_CLOCK), 1, "GHz"},
    {"ipc", HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), 1, "instructions per cycle"},
    {"frontend-stall-share", HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), 100, "%"},
    {"backend-stall-share", HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), 100, "%"},
    {"cache-miss-rate", HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), 100, "%"},
    {"branch-miss-rate", HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), 100, "%"},
    MISS_RATE("L1-dcache-load", L1D, READ),
    MISS_RATE("LLC-load", LL, READ),
    MISS_RATE("LLC-store", LL, WRITE),
    MISS_RATE("dTLB-load", DTLB, READ),
    MISS_RATE("dTLB-store", DTLB, WRITE),
    MISS_RATE("iTLB-load", ITLB, READ),
    MISS_RATE("branch-load", BPU, READ),
    MISS_RATE("node-load", NODE, READ),
    MISS_RATE("node-store", NODE, WRITE),
};
