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
#define CACHE(cache, operation, result) {KIND_CACHE, PERF_TYPE_HW_CACHE, \
    PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | PERF_COUNT_HW_CACHE_RESULT_##result << 16}
/* clang-format on */

/* Any spelling, in any letter case. Whatever follows a colon is ignored. */
bool hwt_find_builtin(const char *name, struct builtin *builtin);
/* Its usual spelling. */
const char *hwt_builtin_name(struct pool *pool, struct builtin builtin);
const char *hwt_builtin_description(struct pool *pool, struct builtin builtin);
/* Goes through them all, from index 0. False past the last. */
bool hwt_builtin_at(size_t index, struct builtin *builtin);
/* Offers the second spellings, such as "faults", as corrections. */
void hwt_offer_other_spellings(struct nearest *nearest);

enum { KEY_CONFIG_BITS = 24 }; /* the largest config is a cache event's, of three bytes */

/* A number that no other built-in event has, and that is never 0. */
static inline uint32_t hwt_builtin_key(struct builtin builtin)
{
    return ((uint32_t)builtin.kind + 1) << KEY_CONFIG_BITS | (uint32_t)builtin.config;
}

static inline bool hwt_is_builtin(struct quantity quantity, struct builtin builtin)
{
    return quantity.builtin == hwt_builtin_key(builtin);
}

/* True for the events that are measured without perf, such as duration_time. perf calls them tool events. */
static inline bool hwt_is_tool_event(struct quantity quantity)
{
    return quantity.builtin >> KEY_CONFIG_BITS == KIND_TOOL + 1;
}

/* True if the kernel is asked for that built-in event, whatever name the event was given by. */
static inline bool hwt_encodes(const struct event *event, struct builtin builtin)
{
    return event->parts[0].type == builtin.type && event->parts[0].config[0] == builtin.config;
}

/* The modifiers at the end of a built-in name, with their colon, or "". */
static inline const char *hwt_builtin_suffix(const char *name)
{
    return name + strcspn(name, ":");
}

/* True if a user who typed `wanted` means the event `name`. Letter case does not matter, and a built-in name
 * with no modifiers stands for any spelling of that event with any modifiers. */
bool hwt_name_selects(const char *wanted, const char *name);
/* True for equal names, and for two spellings of one built-in event with the same modifiers. */
bool hwt_same_event_name(const char *one, const char *other);

#endif
