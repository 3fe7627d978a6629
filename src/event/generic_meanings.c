/* From the event tables of the kernel's Intel, AMD and Arm drivers. */
#include "event/generic_meanings.h"

#include "sys/cpu_model.h"

enum family { ON_OTHER, ON_INTEL, ON_ZEN, ON_ARM };

static const struct meaning {
    struct builtin event;
    enum family family;
    bool is_only_some_accesses;
    const char *description;
} meanings[] = {
    {HARDWARE(CACHE_REFERENCES), ON_INTEL, false, "last-level cache accesses"},
    {HARDWARE(CACHE_MISSES), ON_INTEL, false, "last-level cache misses"},
    {CACHE(ITLB, READ, ACCESS), ON_INTEL, true,
     "instruction TLB misses that hit the second-level TLB; on Atoms, instructions"},
    {CACHE(NODE, READ, ACCESS), ON_INTEL, true,
     "loads from this node's memory; before Haswell, from any node's"},
    {CACHE(NODE, READ, MISS), ON_INTEL, false, "loads from another node's memory"},
    {CACHE(NODE, WRITE, ACCESS), ON_INTEL, true,
     "stores to this node's memory; before Haswell, to any node's"},
    {CACHE(NODE, WRITE, MISS), ON_INTEL, false, "stores to another node's memory"},

    {HARDWARE(CACHE_REFERENCES), ON_ZEN, false, "level 2 cache accesses"},
    {HARDWARE(CACHE_MISSES), ON_ZEN, false, "level 2 cache misses"},
    {CACHE(L1D, READ, ACCESS), ON_ZEN, false, "level 1 data cache accesses, stores too"},
    {CACHE(L1D, READ, MISS), ON_ZEN, false, "level 1 data cache misses, of stores too"},
    {CACHE(DTLB, READ, ACCESS), ON_ZEN, true, "data accesses that reached the second-level TLB"},
    {CACHE(DTLB, READ, MISS), ON_ZEN, false, "data accesses that missed both TLBs"},
    {CACHE(ITLB, READ, ACCESS), ON_ZEN, true, "instruction TLB misses that hit the second-level TLB"},

    {HARDWARE(CACHE_REFERENCES), ON_ARM, false, "level 1 data cache accesses"},
    {HARDWARE(CACHE_MISSES), ON_ARM, false, "level 1 data cache misses"},
    {CACHE(L1D, READ, ACCESS), ON_ARM, false, "level 1 data cache accesses, stores too"},
    {CACHE(L1D, READ, MISS), ON_ARM, false, "level 1 data cache misses, of stores too"},
    {CACHE(DTLB, READ, ACCESS), ON_ARM, false, "data TLB accesses, stores too"},
    {CACHE(DTLB, READ, MISS), ON_ARM, false, "data TLB misses, of stores too"},
};

static enum family family_of(const char *name)
{
    struct cpu_model cpu = hwt_cpu_model_of(name);
    if (cpu.vendor == VENDOR_INTEL)
        return ON_INTEL;
    if (cpu.vendor == VENDOR_AMD && cpu.family >= FIRST_ZEN_FAMILY)
        return ON_ZEN;
    return cpu.vendor == VENDOR_ARM ? ON_ARM : ON_OTHER;
}

static bool is_about(const struct meaning *meaning, struct builtin event)
{
    return hwt_builtin_key(meaning->event) == hwt_builtin_key(event);
}

/* Most events have no row, and for them the CPU is never looked up. */
const char *hwt_meaning_on_this_cpu(struct event_list *list, struct builtin event)
{
    for (const struct meaning *meaning = meanings; meaning < meanings + LENGTH(meanings); meaning++) {
        if (!is_about(meaning, event))
            continue;

        if (!list->cpu)
            list->cpu = hwt_sys_cpu_name(&list->pool);
        if (meaning->family == family_of(list->cpu))
            return meaning->description;
    }
    return nullptr;
}

bool hwt_counts_all_accesses(struct builtin event, const char *cpu)
{
    for (const struct meaning *meaning = meanings; meaning < meanings + LENGTH(meanings); meaning++)
        if (meaning->is_only_some_accesses && is_about(meaning, event) && meaning->family == family_of(cpu))
            return false;
    return true;
}
