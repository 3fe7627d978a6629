/* Parses modifier letters into bits, and sets the perf_event_attr flags that those bits stand for. */
#include "event/modifiers.h"

#include <string.h>

const char hwt_modifier_letters[] = "ukhGHDIeWp";
const char *const hwt_modifier_meanings[] = {
    "count in user mode",
    "count in the kernel",
    "count in the hypervisor",
    "count in guests",
    "count in the host",
    "pin to a counter: never multiplexed, and not counted if there is no room",
    "do not count while the CPU idles",
    "keep other groups off the PMU",
    "on a group: split it if it does not fit",
    "accepted for perf's sake; precision matters only to sampling",
};

bool hwt_parse_modifiers(const char *letters, unsigned *modifiers)
{
    unsigned found = 0;
    for (const char *letter = letters; *letter; letter++) {
        const char *known = strchr(hwt_modifier_letters, *letter);
        if (!known)
            return false;

        /* Only "p" may be repeated, as in "ppp". */
        unsigned bit = 1U << (known - hwt_modifier_letters);
        if ((found & bit) && bit != MODIFIER_PRECISE)
            return false;
        found |= bit;
    }

    *modifiers |= found;
    return found != 0;
}

void hwt_apply_modifiers(unsigned modifiers, struct perf_event_attr *attr)
{
    if (modifiers & MODIFIER_LEVELS) {
        attr->exclude_user = !(modifiers & MODIFIER_USER);
        attr->exclude_kernel = !(modifiers & MODIFIER_KERNEL);
        attr->exclude_hv = !(modifiers & MODIFIER_HYPERVISOR);
    }

    if (modifiers & (MODIFIER_GUEST | MODIFIER_HOST)) {
        attr->exclude_guest = !(modifiers & MODIFIER_GUEST);
        attr->exclude_host = !(modifiers & MODIFIER_HOST);
    }

    attr->pinned = (modifiers & MODIFIER_PINNED) != 0;
    attr->exclude_idle = (modifiers & MODIFIER_NOT_IDLE) != 0;
    attr->exclusive = (modifiers & MODIFIER_EXCLUSIVE) != 0;
}
