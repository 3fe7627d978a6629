#include "event/pmu.h"

#include "event/resolve.h"

#include <stdio.h>

#define DEVICES "/sys/bus/event_source/devices"

const char *hwt_pmu_file(struct pool *pool, const char *pmu, const char *folder, const char *name,
                         const char *ending)
{
    char path[EVENT_NAME_MAX_BYTES + 512];
    char text[4096];
    snprintf(path, sizeof path, DEVICES "/%s/%s/%s%s", pmu, folder, name, ending);
    return hwt_sys_read_text(path, text, sizeof text) < 0 ? NULL : hwt_pool_copy(pool, text);
}

static bool is_side_file(const char *name)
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
        if (!is_side_file(names.items[i]))
            names.items[kept++] = names.items[i];
    names.count = kept;
    return names;
}

static void load_pmu(struct event_list *list, const char *name)
{
    static const char *const never_on_a_cpu[] = {"software", "tracepoint", "breakpoint", "kprobe", "uprobe"};
    struct pool *pool = &list->pool;
    const char *type_text = hwt_pmu_file(pool, name, ".", "type", "");
    uint64_t type = 0;
    if (!type_text || !hwt_parse_integer(type_text, &type))
        return;
    struct pmu *pmu = POOL_APPEND(pool, list->pmus, list->pmu_count);
    if (!pmu)
        return;
    *pmu = (struct pmu){.name = name, .type = (uint32_t)type};
    if (hwt_word_index(name, never_on_a_cpu, LENGTH(never_on_a_cpu)) >= 0)
        return;
    pmu->cpus = hwt_pmu_file(pool, name, ".", "cpumask", "");
    pmu->whole_machine = pmu->cpus != NULL;
    if (pmu->whole_machine)
        return;
    pmu->cpus = hwt_pmu_file(pool, name, ".", "cpus", "");
    pmu->core = pmu->cpus ? *pmu->cpus != '\0' : strcmp(name, "cpu") == 0;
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
    return NULL;
}

void hwt_walk_pmu_aliases(struct event_list *list, const struct event_callback *callback)
{
    hwt_load_pmus(list);
    for (size_t i = 0; i < list->pmu_count; i++) {
        const struct pmu *pmu = &list->pmus[i];
        struct names aliases = hwt_pmu_names(&list->pool, pmu, "events");
        for (size_t j = 0; j < aliases.count; j++) {
            const char *terms = hwt_pmu_file(&list->pool, pmu->name, "events", aliases.items[j], "");
            callback->function(callback->context,
                               hwt_pool_text(&list->pool, "%s/%s/", pmu->name, aliases.items[j]), KIND_PMU,
                               terms ? terms : "");
        }
    }
}
