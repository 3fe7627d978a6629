/* Work for the trials of the harness and of `compare`: each does an amount in proportion to its argument. It
 * compiles as C and as C++, so that Google Benchmark runs the very same code. */
#ifndef BENCHMARKS_WORKLOADS_H
#define BENCHMARKS_WORKLOADS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE_SIZE = 1 << 14, WORKLOADS = 4 };
static uint64_t table[TABLE_SIZE];

static inline uint64_t scramble(uint64_t number)
{
    number *= UINT64_C(0x9e3779b97f4a7c15);
    return number ^ number >> 29;
}

static inline void fill_table(void)
{
    for (uint64_t i = 0; i < TABLE_SIZE; i++)
        table[i] = scramble(i + 1);
}

/* Independent loads from a table that fits the second-level cache. */
static __attribute__((noinline)) uint64_t look_up(int64_t amount)
{
    uint64_t found = 0;
    for (int64_t i = 0; i < amount; i++)
        found += table[scramble((uint64_t)i) % TABLE_SIZE];
    return found;
}

/* A chain in which each load waits for the one before. */
static __attribute__((noinline)) uint64_t chase(int64_t amount)
{
    uint64_t at = 0;
    for (int64_t i = 0; i < amount; i++)
        at = table[(at + (uint64_t)i) % TABLE_SIZE];
    return at;
}

static __attribute__((noinline)) uint64_t hash(int64_t amount)
{
    uint64_t state = table[0];
    for (int64_t i = 0; i < amount; i++)
        state = scramble(state + 1);
    return state;
}

static __attribute__((noinline)) uint64_t allocate(int64_t amount)
{
    uint64_t total = 0;
    for (int64_t i = 0; i < amount; i++) {
        void *volatile block = malloc(16 + (size_t)(i % 32) * 8);
        total += block != nullptr;
        free(block);
    }
    return total;
}

static uint64_t (*const workloads[WORKLOADS])(int64_t) = {look_up, chase, hash, allocate};

#endif
