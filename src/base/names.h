/* The words that the API and the result document share. */
#ifndef HWT_BASE_NAMES_H
#define HWT_BASE_NAMES_H

#include "hwtally.h"

enum mode : uint8_t { MODE_ALL, MODE_USER, MODE_KERNEL, MODE_COUNT };
/* Callgrind is the source only in files that an earlier release wrote. A program is the source of
 * what a benchmark reports itself. */
enum source : uint8_t {
    SOURCE_PERF,
    SOURCE_RUSAGE,
    SOURCE_CALLGRIND,
    SOURCE_VALGRIND,
    SOURCE_PROGRAM,
    SOURCE_COUNT
};
enum { STATUS_COUNT = HWTALLY_COUNTED + 1 };

extern const char *const hwt_mode_names[];
extern const char *const hwt_source_names[];
extern const char *const hwt_status_names[];

/* The less trustworthy of two statuses. They are numbered from unavailable up to counted. */
static inline uint8_t hwt_weaker(uint32_t status, uint32_t other)
{
    return (uint8_t)(status < other ? status : other);
}

#endif
