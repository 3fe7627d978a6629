/* The PMUs that sysfs lists, and their files. */
#ifndef HWT_EVENT_PMU_H
#define HWT_EVENT_PMU_H

#include "event/event.h"
#include "sys/files.h"

enum { CPU_LIMIT = 8192 };

/* Fills in `list->pmus` on the first call. It stays empty where sysfs is not mounted. */
void hwt_load_pmus(struct event_list *list);
const struct pmu *hwt_pmu_of_type(struct event_list *list, uint32_t type);
bool hwt_has_core_pmu(struct event_list *list);
/* True if the event is counted by a CPU's own PMU, or would be on another machine. */
bool hwt_is_core_event(struct event_list *list, const struct event *event);

/* True for the types of the hardware and cache events, whose codes the kernel chooses for each CPU. */
static inline bool hwt_is_generic(uint32_t type)
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

/* The text of FOLDER/NAME+ENDING in a PMU's directory, or nullptr. */
const char *hwt_pmu_file(struct pool *pool, const char *pmu, const char *folder, const char *name,
                         const char *ending);
/* The names in a PMU's "events" or "format" folder, without the files that only describe an event, such as
 * NAME.scale. */
struct names hwt_pmu_names(struct pool *pool, const struct pmu *pmu, const char *folder);

#endif
