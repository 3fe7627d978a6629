/* The one place where names and units are turned into the kinds of quantity that quantity.h declares. */
#include "event/quantity.h"

#include "event/ratios.h"
#include "sys/usage.h"

const char *const hwt_dimension_names[] = {"count", "time", "bytes", "other", "percent", "cpus", "rate"};

/* The built-in events that are more than an ordinary count or time. */
static const struct special {
    struct builtin builtin;
    enum role role;
    enum trait traits;
} specials[] = {
    {SOFTWARE(TASK_CLOCK), ROLE_CPU_TIME, 0},
    {TOOL(PEAK_BYTES), ROLE_NONE, TRAIT_TAKES_MAXIMUM},
    {HARDWARE(INSTRUCTIONS), ROLE_INSTRUCTIONS, TRAIT_REPEATS_EXACTLY},
    {HARDWARE(BRANCH_INSTRUCTIONS), ROLE_NONE, TRAIT_REPEATS_EXACTLY},
};

static enum dimension dimension_of(const char *unit)
{
    if (strcmp(unit, COUNT_UNIT) == 0)
        return DIMENSION_COUNT;
    if (strcmp(unit, TIME_UNIT) == 0)
        return DIMENSION_TIME;
    if (strcmp(unit, BYTES_UNIT) == 0)
        return DIMENSION_BYTES;
    return DIMENSION_OTHER;
}

struct quantity hwt_quantity_of_duration(void)
{
    return (struct quantity){
        .builtin = hwt_builtin_key(hwt_wall_time), .dimension = DIMENSION_TIME, .role = ROLE_DURATION};
}

struct quantity hwt_quantity_of(const char *name, const char *unit)
{
    struct quantity quantity = {.dimension = dimension_of(unit)};
    if (hwt_same_word(name, DURATION_NAME))
        quantity.role = ROLE_DURATION;

    struct builtin builtin;
    if (!hwt_find_builtin(name, &builtin))
        return quantity;
    quantity.builtin = hwt_builtin_key(builtin);

    for (const struct special *special = specials; special < specials + LENGTH(specials); special++) {
        if (hwt_is_builtin(quantity, special->builtin)) {
            quantity.role = special->role;
            quantity.traits = (uint16_t)special->traits;
        }
    }
    return quantity;
}
