/* Times several ways of doing one thing in turns, so that their ratios hold on a noisy machine. */
#ifndef BENCHMARKS_TIMING_H
#define BENCHMARKS_TIMING_H

#include <stddef.h>

struct contender {
    const char *name;
    void (*run)(void *context, long repeats);
    void *context;
    long repeats;
    double median_ns; /* for each repeat */
};

/* Prints each one's median, and its ratio to the first. */
void race(const char *title, struct contender *contenders, size_t count, int rounds);
void read_clock_repeatedly(void *unused, long repeats);

#endif
