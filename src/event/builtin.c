/* The tables of perf's generic event names, and the code that parses and spells them. */
#include "event/builtin.h"

#include "sys/usage.h"

#include <stdio.h>

/* Newer than some of the kernel headers that we build with. */
#define PERF_COUNT_SW_CGROUP_SWITCH_COUNT 11

/* Throughout this file the usual spelling comes first. */
static const struct named {
    const char *spellings[2];
    struct builtin builtin;
    const char *description;
} named[] = {
    {{"cycles", "cpu-cycles"}, HARDWARE(CPU_CYCLES), "CPU cycles, at whatever speed the core ran"},
    {{"instructions"}, HARDWARE(INSTRUCTIONS), "instructions retired"},
    {{"cache-references"}, HARDWARE(CACHE_REFERENCES), "cache accesses, at a level that depends on the CPU"},
    {{"cache-misses"}, HARDWARE(CACHE_MISSES), "cache misses, at a level that depends on the CPU"},
    {{"branches", "branch-instructions"}, HARDWARE(BRANCH_INSTRUCTIONS), "branch instructions retired"},
    {{"branch-misses"}, HARDWARE(BRANCH_MISSES), "mispredicted branches"},
    {{"bus-cycles"}, HARDWARE(BUS_CYCLES), "bus cycles"},
    {{"stalled-cycles-frontend", "idle-cycles-frontend"},
     HARDWARE(STALLED_CYCLES_FRONTEND),
     "cycles spent waiting for instructions"},
    {{"stalled-cycles-backend", "idle-cycles-backend"},
     HARDWARE(STALLED_CYCLES_BACKEND),
     "cycles spent waiting for data or an execution unit"},
    {{"ref-cycles", "ref-cpu-cycles"}, HARDWARE(REF_CPU_CYCLES), "cycles at the CPU's nominal speed"},
    {{"cpu-clock"}, SOFTWARE(CPU_CLOCK), "time on a CPU, by the CPU's clock"},
    {{"task-clock"}, SOFTWARE(TASK_CLOCK), "time on a CPU, user and kernel together"},
    {{"page-faults", "faults"}, SOFTWARE(PAGE_FAULTS), "page faults"},
    {{"context-switches", "cs"}, SOFTWARE(CONTEXT_SWITCHES), "times the task left a CPU"},
    {{"cpu-migrations", "migrations"}, SOFTWARE(CPU_MIGRATIONS), "times the task moved to another CPU"},
    {{"minor-faults", "page-fault-minor"}, SOFTWARE(PAGE_FAULTS_MIN), "page faults served from memory"},
    {{"major-faults", "page-fault-major"}, SOFTWARE(PAGE_FAULTS_MAJ), "page faults that waited for storage"},
    {{"alignment-faults"}, SOFTWARE(ALIGNMENT_FAULTS), "unaligned accesses that the kernel had to mend"},
    {{"emulation-faults"}, SOFTWARE(EMULATION_FAULTS), "instructions that the kernel had to emulate"},
    {{"cgroup-switches"}, SOFTWARE(CGROUP_SWITCH_COUNT), "switches to a task of another cgroup"},
    {{"dummy"}, SOFTWARE(DUMMY), "counts nothing"},
    {{"duration_time"}, TOOL(WALL_NS), "wall time"},
    {{"user_time"}, TOOL(USER_NS), "CPU time in user mode, to a scheduler tick"},
    {{"system_time"}, TOOL(SYSTEM_NS), "CPU time in the kernel, to a scheduler tick"},
    {{PEAK_NAME}, TOOL(PEAK_BYTES), "the peak resident memory of a command's largest process"},
};

/* A cache event's name is CACHE-OPERATIONS, CACHE-OPERATION-access or CACHE-OPERATION-misses. These tables
 * are in the order of the kernel's numbers. */
static const struct cache {
    const char *spellings[3];
    const char *description;
} caches[] = {
    {{"L1-dcache", "l1d", "l1d-cache"}, "level 1 data cache"},
    {{"L1-icache", "l1i", "l1i-cache"}, "level 1 instruction cache"},
    {{"LLC", "LL", "llc-cache"}, "last-level cache"},
    {{"dTLB"}, "data TLB"},
    {{"iTLB"}, "instruction TLB"},
    {{"branch", "BPU"}, "branch predictor"},
    {{"node"}, "local memory"},
};

static const struct operation {
    const char *singular[2];
    const char *plural[2];
} operations[] = {
    {{"load", "read"}, {"loads", "reads"}},
    {{"store", "write"}, {"stores", "writes"}},
    {{"prefetch", "speculative-read"}, {"prefetches", "speculative-reads"}},
};

/* A cache event's config has a byte each for the cache, the operation and the result. */
enum { OPERATION_SHIFT = 8, RESULT_SHIFT = 16, BYTE_MASK = 0xff };

enum { CACHE_TEXT_SIZE = 64 };

struct cache_event_text {
    char name[CACHE_TEXT_SIZE];
    char description[CACHE_TEXT_SIZE];
};

static uint64_t cache_config(size_t cache, size_t operation, bool misses)
{
    uint64_t result = misses ? PERF_COUNT_HW_CACHE_RESULT_MISS : PERF_COUNT_HW_CACHE_RESULT_ACCESS;
    return cache | operation << OPERATION_SHIFT | result << RESULT_SHIFT;
}

/* True if the text is a spelling of this operation: "loads", "load-access" or "load-misses", say. */
static bool matches_operation(const char *text, const struct operation *operation, bool *misses)
{
    for (size_t i = 0; i < LENGTH(operation->singular); i++) {
        const char *rest = hwt_after(text, operation->singular[i]);
        *misses = rest && (hwt_same_word(rest, "-misses") || hwt_same_word(rest, "-miss"));
        if (*misses)
            return true;

        if ((rest && hwt_same_word(rest, "-access")) || hwt_same_word(text, operation->plural[i]))
            return true;
    }
    return false;
}

/* `text` is what follows the cache's name and its hyphen. */
static bool parse_cache_operation(const char *text, size_t cache, uint64_t *config)
{
    /* The branch predictor's loads and their misses have names of their own too. */
    if (cache == PERF_COUNT_HW_CACHE_BPU) {
        bool mispredicts = hwt_same_word(text, "mispredicts");
        if (mispredicts || hwt_same_word(text, "predicts")) {
            *config = cache_config(cache, PERF_COUNT_HW_CACHE_OP_READ, mispredicts);
            return true;
        }
    }

    for (size_t operation = 0; operation < LENGTH(operations); operation++) {
        bool misses = false;
        if (matches_operation(text, &operations[operation], &misses)) {
            *config = cache_config(cache, operation, misses);
            return true;
        }
    }
    return false;
}

static bool parse_cache_event(const char *name, uint64_t *config)
{
    for (size_t i = 0; i < LENGTH(caches); i++) {
        for (size_t j = 0; j < LENGTH(caches[i].spellings) && caches[i].spellings[j]; j++) {
            const char *rest = hwt_after(name, caches[i].spellings[j]);
            if (rest && *rest == '-' && parse_cache_operation(rest + 1, i, config))
                return true;
        }
    }
    return false;
}

static struct cache_event_text describe_cache_event(uint64_t config)
{
    const struct cache *cache = &caches[config & BYTE_MASK];
    const struct operation *operation = &operations[(config >> OPERATION_SHIFT) & BYTE_MASK];
    const char *plural = operation->plural[0];

    struct cache_event_text text;
    if (config >> RESULT_SHIFT == PERF_COUNT_HW_CACHE_RESULT_MISS) {
        snprintf(text.name, sizeof text.name, "%s-%s-misses", cache->spellings[0], operation->singular[0]);
        snprintf(text.description, sizeof text.description, "%s %s that missed", cache->description, plural);
    } else {
        snprintf(text.name, sizeof text.name, "%s-%s", cache->spellings[0], plural);
        snprintf(text.description, sizeof text.description, "%s %s", cache->description, plural);
    }
    return text;
}

static const struct named *find_named(const char *name)
{
    for (const struct named *row = named; row < named + LENGTH(named); row++) {
        size_t spelling_count = row->spellings[1] ? 2 : 1;
        if (hwt_word_index(name, row->spellings, spelling_count) >= 0)
            return row;
    }
    return nullptr;
}

bool hwt_find_builtin(const char *name, struct builtin *builtin)
{
    enum { MORE_THAN_ANY_NAME = 48 };
    char bare[MORE_THAN_ANY_NAME] = "";
    size_t length = strcspn(name, ":");
    if (length >= sizeof bare)
        return false;
    memcpy(bare, name, length);

    const struct named *row = find_named(bare);
    if (row) {
        *builtin = row->builtin;
        return true;
    }

    *builtin = (struct builtin){.kind = KIND_CACHE, .type = PERF_TYPE_HW_CACHE};
    return parse_cache_event(bare, &builtin->config);
}

/* nullptr for a cache event. */
static const struct named *row_of(struct builtin builtin)
{
    for (const struct named *row = named; row < named + LENGTH(named); row++)
        if (hwt_builtin_key(row->builtin) == hwt_builtin_key(builtin))
            return row;
    return nullptr;
}

const char *hwt_builtin_name(struct pool *pool, struct builtin builtin)
{
    const struct named *row = row_of(builtin);
    if (row)
        return row->spellings[0];

    struct cache_event_text text = describe_cache_event(builtin.config);
    return hwt_pool_copy(pool, text.name);
}

/* True if both are built-in names of one event, whatever their modifiers. */
static bool is_spelling_of(const char *name, const char *other)
{
    struct builtin first;
    struct builtin second;
    if (!hwt_find_builtin(name, &first) || !hwt_find_builtin(other, &second))
        return false;
    return hwt_builtin_key(first) == hwt_builtin_key(second);
}

bool hwt_name_selects(const char *wanted, const char *name)
{
    if (hwt_same_word(name, wanted))
        return true;
    return !strchr(wanted, ':') && is_spelling_of(name, wanted);
}

bool hwt_same_event_name(const char *one, const char *other)
{
    if (strcmp(one, other) == 0)
        return true;
    return strcmp(hwt_builtin_suffix(one), hwt_builtin_suffix(other)) == 0 && is_spelling_of(one, other);
}

const char *hwt_builtin_description(struct pool *pool, struct builtin builtin)
{
    const struct named *row = row_of(builtin);
    if (row)
        return row->description;

    struct cache_event_text text = describe_cache_event(builtin.config);
    return hwt_pool_copy(pool, text.description);
}

/* The cache events follow the named ones: all accesses by operation and cache, and then all misses. */
bool hwt_builtin_at(size_t index, struct builtin *builtin)
{
    if (index < LENGTH(named)) {
        *builtin = named[index].builtin;
        return true;
    }

    size_t position = index - LENGTH(named);
    size_t operation = position / LENGTH(caches) % LENGTH(operations);
    size_t result = position / LENGTH(caches) / LENGTH(operations);
    *builtin = (struct builtin){KIND_CACHE, PERF_TYPE_HW_CACHE,
                                cache_config(position % LENGTH(caches), operation, result > 0)};
    return result < PERF_COUNT_HW_CACHE_RESULT_MAX;
}

void hwt_offer_other_spellings(struct nearest *nearest)
{
    for (const struct named *row = named; row < named + LENGTH(named); row++)
        if (row->spellings[1])
            hwt_nearest_offer(nearest, row->spellings[1]);
}
