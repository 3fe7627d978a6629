/* The rules by which a reading is counted, estimated, partial or not counted. */
#include "read/value.h"

#include <math.h>

/* Two ways of reading one clock can differ by nanoseconds, which must not wrap around. */
static uint64_t not_negative(uint64_t difference)
{
    return (int64_t)difference < 0 ? 0 : difference;
}

static bool shortfall_is_missed(const struct scaling *scaling)
{
    return scaling->shortfall == SHORTFALL_MISSED || (LOAD(scaling->flags) & SCALING_RAN_ELSEWHERE);
}

static uint32_t status_of(const struct scaling *scaling, uint64_t enabled, uint64_t running)
{
    uint32_t flags = LOAD(scaling->flags);
    if ((flags & SCALING_LOST) || (enabled == 0 && (flags & SCALING_IDLE_IS_UNCOUNTED)))
        return HWTALLY_NOT_COUNTED;
    if (enabled > 0 && running == 0)
        return HWTALLY_NOT_COUNTED;

    if (flags & (SCALING_INCOMPLETE | SCALING_INTERRUPTED))
        return HWTALLY_PARTIAL;
    if (flags & SCALING_SIMULATED)
        return HWTALLY_SIMULATED;
    if (running == enabled)
        return HWTALLY_COUNTED;
    return shortfall_is_missed(scaling) ? HWTALLY_PARTIAL : HWTALLY_ESTIMATED;
}

/* A task that another thread reads can run on between the reads of a hybrid CPU's groups. That leaves a few
 * microseconds of shortfall or of surplus. */
static bool is_only_skew(const struct scaling *scaling, uint64_t enabled, uint64_t running)
{
    enum { SKEW_SHARE = 1000 };
    return scaling->shortfall == SHORTFALL_MULTIPLEXED_OR_SKEW && enabled - running <= enabled / SKEW_SHARE;
}

static uint64_t estimate(uint64_t raw, uint64_t enabled, uint64_t running)
{
    long double scaled = (long double)raw * (long double)enabled / (long double)running + 0.5L;
    return scaled < 0x1p63L ? (uint64_t)scaled : INT64_MAX;
}

void hwt_value_in_general(const struct scaling *scaling, struct reading reading, hwtally_value *value)
{
    uint64_t enabled = not_negative(reading.enabled);
    uint64_t running = not_negative(reading.running);
    *value = (hwtally_value){.count = HWTALLY_NO_COUNT,
                             .raw = not_negative(reading.raw),
                             .enabled_ns = enabled,
                             .running_ns = running,
                             .value = NAN};

    if (running > enabled || is_only_skew(scaling, enabled, running))
        enabled = running;
    value->status = status_of(scaling, enabled, running);
    if (value->status <= HWTALLY_NOT_COUNTED)
        return;

    value->count = value->raw;
    if (value->status == HWTALLY_ESTIMATED)
        value->count = estimate(value->raw, enabled, running);
    value->value = (double)value->count * scaling->scale;
    value->coverage = running == enabled ? 1 : (float)((double)running / (double)enabled);
}

const char *hwt_value_reason(const struct scaling *scaling, const hwtally_value *value,
                             const char *own_reason)
{
    if (value->status > HWTALLY_PARTIAL)
        return nullptr;
    if (LOAD(scaling->flags) & SCALING_INTERRUPTED)
        return "the program closed the counters' descriptors, and what they counted since their last read is "
               "lost";
    if (value->status != HWTALLY_NOT_COUNTED)
        return own_reason;

    if (LOAD(scaling->flags) & SCALING_LOST)
        return "the counter could not be read; a pinned one loses its place when the PMU is full";
    if (value->enabled_ns == 0)
        return "the target did not run while it was counted";
    if (own_reason && shortfall_is_missed(scaling))
        return own_reason;
    return "it never got a counter; ask for fewer events at once, or measure for longer";
}
