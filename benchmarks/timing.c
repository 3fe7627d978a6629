/* Each round runs every contender once, in alternating order. The figures printed are the medians. */
#include "timing.h"

#include "workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int ascending(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

void race(const char *title, struct contender *contenders, size_t count, int rounds)
{
    size_t stride = (size_t)rounds;
    double *times = calloc(count * stride, sizeof *times);
    if (!times)
        abort();
    for (size_t round = 0; round < stride; round++) {
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = round % 2 ? count - 1 - turn : turn;
            uint64_t start = now_ns();
            contenders[i].run(contenders[i].context, contenders[i].repeats);
            times[i * stride + round] = (double)(now_ns() - start) / (double)contenders[i].repeats;
        }
    }
    printf("%s\n", title);
    for (size_t i = 0; i < count; i++) {
        qsort(times + i * stride, stride, sizeof *times, ascending);
        contenders[i].median_ns = times[i * stride + stride / 2];
        printf("  %-46s %12.1f ns %9.3fx\n", contenders[i].name, contenders[i].median_ns,
               contenders[i].median_ns / contenders[0].median_ns);
    }
    free(times);
}

void read_clock_repeatedly(void *, long repeats)
{
    struct timespec now;
    for (long i = 0; i < repeats; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}
