/* Presets: names such as @cache that stand for lists of events. */
#ifndef HWT_EVENT_PRESETS_H
#define HWT_EVENT_PRESETS_H

#include "base/pool.h"

#define SOFTWARE_DEFAULTS "task-clock,context-switches,cpu-migrations,page-faults"

struct preset {
    const char *name;
    const char *description;
    const char *lists[2]; /* each separated by commas; the second may be nullptr */
};

enum { PRESET_COUNT = 6 };
extern const struct preset hwt_presets[PRESET_COUNT];

/* Separated by commas. Each is real on some kernel, so its absence from this one is no spelling mistake. */
extern const char hwt_well_known_tracepoints[];

/* The preset's plain event names, separated by commas, or nullptr if there is no such preset. */
const char *hwt_preset_events(struct pool *pool, const char *name);

#endif
