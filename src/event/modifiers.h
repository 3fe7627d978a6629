/* The letters after an event's last colon. They mean what they mean to perf. */
#ifndef HWT_EVENT_MODIFIERS_H
#define HWT_EVENT_MODIFIERS_H

#include "base/compiler.h"

#include <linux/perf_event.h>

enum modifier {
    MODIFIER_USER = 1 << 0,
    MODIFIER_KERNEL = 1 << 1,
    MODIFIER_HYPERVISOR = 1 << 2,
    MODIFIER_GUEST = 1 << 3,
    MODIFIER_HOST = 1 << 4,
    MODIFIER_PINNED = 1 << 5,
    MODIFIER_NOT_IDLE = 1 << 6,
    MODIFIER_EXCLUSIVE = 1 << 7,
    MODIFIER_WEAK = 1 << 8,
    MODIFIER_PRECISE = 1 << 9,
    MODIFIER_LEVELS = MODIFIER_USER | MODIFIER_KERNEL | MODIFIER_HYPERVISOR
};

enum { MODIFIER_COUNT = 10 };

/* In the order of the bits. */
extern const char hwt_modifier_letters[MODIFIER_COUNT + 1];
extern const char *const hwt_modifier_meanings[MODIFIER_COUNT];

/* False unless the text is one or more modifiers and nothing else. */
bool hwt_parse_modifiers(const char *letters, unsigned *modifiers);
void hwt_apply_modifiers(unsigned modifiers, struct perf_event_attr *attr);

#endif
