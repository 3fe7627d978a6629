/* What kind of quantity an event or a figure is. It is worked out once, when an event is parsed or a result
 * file is loaded, and then travels with the figure. No other code looks at a name or a unit to learn it. */
#ifndef HWT_EVENT_QUANTITY_H
#define HWT_EVENT_QUANTITY_H

#include "base/compiler.h"

enum dimension : uint8_t {
    DIMENSION_COUNT,
    DIMENSION_TIME, /* in nanoseconds */
    DIMENSION_BYTES,
    DIMENSION_OTHER, /* only its unit says, such as Joules or GHz */
    /* Only metrics have these. */
    DIMENSION_PERCENT,
    DIMENSION_CPUS,
    DIMENSION_RATE, /* its unit ends with "/s" */
    DIMENSIONS
};

extern const char *const hwt_dimension_names[DIMENSIONS];

/* The three measures of what a piece of code cost. A comparison judges them unless it is told otherwise. */
enum role : uint8_t { ROLE_NONE, ROLE_DURATION, ROLE_CPU_TIME, ROLE_INSTRUCTIONS };

enum trait {
    TRAIT_TAKES_MAXIMUM = 1 << 0,   /* a total is the largest of its parts, and not their sum */
    TRAIT_REPEATS_EXACTLY = 1 << 1, /* the same path through the code always gives the same count */
    TRAIT_MORE_IS_BETTER = 1 << 2,
    TRAIT_IS_PERCENTILE = 1 << 3, /* of the time of a region's calls */
    TRAIT_IS_PER_AMOUNT = 1 << 4  /* an event over a region's items or bytes */
};

/* All zero is an ordinary count: it adds up, varies from run to run, and less of it is better. The struct is
 * small and has no pointers, because every figure has one and processes share them. */
struct quantity {
    uint32_t builtin; /* which built-in event it is, as hwt_builtin_key gives it; 0 if it is none */
    enum dimension dimension;
    enum role role;
    uint16_t traits;
};

/* The name and unit of a result's duration, which is a figure but not an event. */
#define DURATION_NAME "wall-time"
#define COUNT_UNIT "count"
#define TIME_UNIT "ns"
#define BYTES_UNIT "bytes"
#define PEAK_NAME "max-rss"

/* Both are in classify.c. */
struct quantity hwt_quantity_of_duration(void);
/* For the parser of events, and for the loader of result files, which store only a name and a unit. */
struct quantity hwt_quantity_of(const char *name, const char *unit);

#endif
