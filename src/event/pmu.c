/* Reads /sys/bus/event_source/devices: which PMUs there are, which CPUs they belong to, and the events that
 * they name. */
#include "event/pmu.h"

#include "event/name_source.h"

#include <stdio.h>

#define DEVICES "/sys/bus/event_source/devices"

const char *hwt_pmu_file(struct pool *pool, const char *pmu, const char *folder, const char *name,
                         const char *ending)
{
    enum { ROOM_FOR_DIRECTORIES = 512, LARGEST_FILE = 4096 };
    char path[EVENT_NAME_MAX_BYTES + ROOM_FOR_DIRECTORIES];
    snprintf(path, sizeof path, DEVICES "/%s/%s/%s%s", pmu, folder, name, ending);

    char text[LARGEST_FILE];
    if (hwt_sys_read_text(path, text, sizeof text) < 0)
        return nullptr;
    return hwt_pool_copy(pool, text);
}

static bool is_attribute_file(const char *name)
{
    static const char *const endings[] = {".scale", ".unit", ".per-pkg", ".snapshot"};
    const char *ending = strrchr(name, '.');
    return ending && hwt_word_index(ending, endings, LENGTH(endings)) >= 0;
}

struct names hwt_pmu_names(struct pool *pool, const struct pmu *pmu, const char *folder)
{
    struct names names;
    hwt_sys_list_directory(pool, hwt_pool_text(pool, DEVICES "/%s/%s", pmu->name, folder), &names);

    size_t kept = 0;
    for (size_t i = 0; i < names.count; i++)
        if (!is_attribute_file(names.items[i]))
            names.items[kept++] = names.items[i];
    names.count = kept;
    return names;
}

/* Sets `cpus`, `whole_machine`, `is_offline` and `core`. */
static void find_cpus_of(struct pool *pool, struct pmu *pmu)
{
    static const char *const never_on_a_cpu[] = {"software", "tracepoint", "breakpoint", "kprobe", "uprobe"};
    if (hwt_word_index(pmu->name, never_on_a_cpu, LENGTH(never_on_a_cpu)) >= 0)
        return;

    pmu->cpus = hwt_pmu_file(pool, pmu->name, ".", "cpumask", "");
    pmu->whole_machine = pmu->cpus != nullptr;
    if (!pmu->whole_machine)
        pmu->cpus = hwt_pmu_file(pool, pmu->name, ".", "cpus", "");
    pmu->is_offline = pmu->cpus && *pmu->cpus == '\0';

    /* A core PMU either lists its CPUs, as on Arm and hybrid x86, or has one of these names. */
    static const char *const cores[] = {"cpu", "cpum_cf"};
    if (pmu->cpus)
        pmu->core = !pmu->whole_machine && !pmu->is_offline;
    else
        pmu->core = hwt_word_index(pmu->name, cores, LENGTH(cores)) >= 0;
}

static void load_pmu(struct event_list *list, const char *name)
{
    const char *type_text = hwt_pmu_file(&list->pool, name, ".", "type", "");
    uint64_t type = 0;
    if (!type_text || !hwt_parse_integer(type_text, &type))
        return;

    struct pmu *pmu = POOL_APPEND(&list->pool, list->pmus, list->pmu_count);
    if (!pmu)
        return;

    *pmu = (struct pmu){.name = name, .type = (uint32_t)type};
    find_cpus_of(&list->pool, pmu);
}

void hwt_load_pmus(struct event_list *list)
{
    if (list->pmus_known)
        return;
    list->pmus_known = true;

    struct names names;
    hwt_sys_list_directory(&list->pool, DEVICES, &names);
    for (size_t i = 0; i < names.count; i++)
        load_pmu(list, names.items[i]);
}

const struct pmu *hwt_pmu_of_type(struct event_list *list, uint32_t type)
{
    hwt_load_pmus(list);

    for (size_t i = 0; i < list->pmu_count; i++)
        if (list->pmus[i].type == type)
            return &list->pmus[i];
    return nullptr;
}

bool hwt_has_core_pmu(struct event_list *list)
{
    hwt_load_pmus(list);

    for (size_t i = 0; i < list->pmu_count; i++)
        if (list->pmus[i].core)
            return true;
    return false;
}

bool hwt_is_core_event(struct event_list *list, const struct event *event)
{
    if (event->obstacle)
        return event->obstacle == OBSTACLE_OTHER_CPU || event->kind == KIND_VENDOR;
    if (event->kind == KIND_TOOL)
        return false;

    uint32_t type = event->parts[0].type;
    if (type < PERF_TYPE_MAX)
        return hwt_is_generic(type) || type == PERF_TYPE_RAW;

    const struct pmu *pmu = hwt_pmu_of_type(list, type);
    return pmu && pmu->core;
}

void hwt_walk_pmu_aliases(struct event_list *list, const struct event_callback *callback)
{
    hwt_load_pmus(list);

    for (size_t i = 0; i < list->pmu_count; i++) {
        const struct pmu *pmu = &list->pmus[i];
        struct names aliases = hwt_pmu_names(&list->pool, pmu, "events");
        for (size_t j = 0; j < aliases.count; j++) {
            const char *terms = hwt_pmu_file(&list->pool, pmu->name, "events", aliases.items[j], "");
            const char *name = hwt_pool_text(&list->pool, "%s/%s/", pmu->name, aliases.items[j]);
            callback->function(callback->context, name, KIND_PMU, terms ? terms : "");
        }
    }
}
