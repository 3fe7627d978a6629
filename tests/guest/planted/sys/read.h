/* The same for src/sys/read.h. */
#ifndef TESTS_PLANTED_READ_H
#define TESTS_PLANTED_READ_H

#define hwt_sys_perf_read true_perf_read
#include "../../../../src/sys/read.h"
#undef hwt_sys_perf_read

#include "../planted.h"

/* The words are a count and two times, or for a group its size, the two times and the counts. */
ALWAYS_INLINE long hwt_sys_perf_read(int descriptor, void *buffer, size_t size)
{
    uint64_t *words = buffer;
    long result = true_perf_read(descriptor, buffer, size);
    uint64_t *count = size > 3 * sizeof *words ? &words[3] : &words[0];

    if (planted_error == HIGH_READ)
        *count += *count / 1000;
    if (planted_error == FULL_COVERAGE)
        words[2] = words[1];
    return result;
}

#endif
