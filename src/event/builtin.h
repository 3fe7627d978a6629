/* The names that mean the same on every machine: hardware, cache, software and tool events. */
#ifndef HWT_EVENT_BUILTIN_H
#define HWT_EVENT_BUILTIN_H

#include "event/event.h"

struct builtin {
    enum event_kind kind;
    uint32_t type;
    uint64_t config;
};

/* Initialisers, for tables. */
/* clang-format off */
#define HARDWARE(config) {KIND_HARDWARE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config}
#define SOFTWARE(config) {KIND_SOFTWARE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config}
#define TOOL(item) {KIND_TOOL, PERF_TYPE_MAX, USAGE_##item}
/* clang-format on */

/* Any spelling, in any letter case. Whatever follows a colon is ignored. */
bool hwt_find_builtin(const char *name, struct builtin *builtin);

static inline bool hwt_same_builtin(struct builtin one, struct builtin other)
{
    return one.kind == other.kind && one.config == other.config;
}

/* The modifiers at the end of a built-in name, with their colon, or "". */
static inline const char *hwt_builtin_suffix(const char *name)
{
    return name + strcspn(name, ":");
}

/* True if both are built-in names of one event, whatever their modifiers. */
bool hwt_is_spelling_of(const char *name, const char *other);
/* True for equal names, and for two spellings of one built-in event with the same modifiers. */
bool hwt_same_event_name(const char *one, const char *other);

#endif
