/* From the kernel's three numbers to a value with a status. */
#ifndef HWT_READ_VALUE_H
#define HWT_READ_VALUE_H

#include "base/compiler.h"
#include "hwtally.h"

/* Readings add and subtract modulo 2^64, and are scaled once at the end. */
struct reading {
    _Alignas(8) uint64_t raw; /* 32-bit x86 would settle for 4, and its atomic loads could then tear */
    uint64_t enabled;
    uint64_t running;
};

enum scaling_flag {
    SCALING_UNAVAILABLE = 1 << 0,
    SCALING_LOST = 1 << 1,       /* a read failed since the last reset */
    SCALING_INCOMPLETE = 1 << 2, /* some of the target is missing throughout */
    SCALING_UNIT = 1 << 3,       /* `scale` is not 1 */
    /* No enabled time means that the target never ran, not that all is reset. */
    SCALING_IDLE_IS_UNCOUNTED = 1 << 4,
    /* For part of the time, the host had closed the counter. */
    SCALING_INTERRUPTED = 1 << 5
};

/* What it means when running time falls short of enabled time. */
enum shortfall {
    SHORTFALL_MULTIPLEXED,
    SHORTFALL_MULTIPLEXED_OR_SKEW, /* the parts of a hybrid CPU are read at slightly different moments */
    SHORTFALL_MISSED               /* something went unseen that cannot be estimated */
};

/* Holds no pointers, so that it can be shared between processes. */
struct scaling {
    double scale;
    uint32_t flags;
    uint32_t shortfall;
};

/* For an event that is not unavailable. */
void hwt_value_in_general(const struct scaling *scaling, struct reading reading, hwtally_value *value);

ALWAYS_INLINE void hwt_value_of(const struct scaling *scaling, struct reading reading, hwtally_value *value)
{
    uint32_t flags = LOAD(scaling->flags);
    if (flags & SCALING_UNAVAILABLE) {
        *value = (hwtally_value){
            .count = HWTALLY_NO_COUNT, .value = __builtin_nan(""), .status = HWTALLY_UNAVAILABLE};
        return;
    }
    if (UNLIKELY(flags || reading.enabled != reading.running ||
                 (int64_t)(reading.raw | reading.enabled) < 0)) {
        hwt_value_in_general(scaling, reading, value);
        return;
    }
    *value = (hwtally_value){.count = reading.raw,
                             .raw = reading.raw,
                             .enabled_ns = reading.enabled,
                             .running_ns = reading.running,
                             .value = (double)(int64_t)reading.raw,
                             .coverage = 1,
                             .status = HWTALLY_COUNTED};
}

/* Why a value is weaker than estimated, given the event's own reason if it has one. Otherwise NULL. */
const char *hwt_value_reason(const struct scaling *scaling, const hwtally_value *value,
                             const char *own_reason);

#endif
