/* From the kernel's three numbers to a value with a status. */
#ifndef HWT_READ_VALUE_H
#define HWT_READ_VALUE_H

#include "plan/outcome.h"
#include "read/reading.h"

/* The out-of-line half of hwt_value_of. The event must be available. */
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

/* Why a value is weaker than estimated, given the event's own reason if it has one. Otherwise nullptr. */
const char *hwt_value_reason(const struct scaling *scaling, const hwtally_value *value,
                             const char *own_reason);

#endif
