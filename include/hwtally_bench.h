/* hwtally's benchmark harness, for gcc and clang.
 *
 *     HWTALLY_BENCH(lookup) {
 *         table *t = build();                  // not measured
 *         while (hwtally_bench_loop(bench))
 *             HWTALLY_KEEP(find(t, 42));
 *         destroy(t);
 *     }
 *     HWTALLY_BENCH_MAIN()
 *
 * SPDX-License-Identifier: MIT */
#ifndef HWTALLY_BENCH_H
#define HWTALLY_BENCH_H

#include "hwtally.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Names that end in an underscore serve the macros and are not for direct use. */
typedef struct hwtally_bench_run_ hwtally_bench_run_;

/* The library never sees its address, so that the compiler can keep the count in a register. */
typedef struct {
    uint64_t left_;
    int64_t size_;
    hwtally_bench_run_ *run_;
} hwtally_bench;

typedef void hwtally_bench_entry_(hwtally_bench_run_ *run, int64_t size);

HWTALLY_API void hwtally_bench_register_(const char *name, hwtally_bench_entry_ *entry, const int64_t *sizes,
                                         size_t count);
HWTALLY_API uint64_t hwtally_bench_next_(hwtally_bench_run_ *run);
HWTALLY_API void hwtally_bench_pause_(hwtally_bench_run_ *run);
HWTALLY_API void hwtally_bench_resume_(hwtally_bench_run_ *run);
HWTALLY_API void hwtally_bench_items_(hwtally_bench_run_ *run, double items);
HWTALLY_API void hwtally_bench_bytes_(hwtally_bench_run_ *run, double bytes);
HWTALLY_API void hwtally_bench_fail_(hwtally_bench_run_ *run, const char *message);
HWTALLY_API int hwtally_bench_main_(int argc, char **argv, hwtally_bench_entry_ *empty_loop,
                                    hwtally_bench_entry_ *pausing_loop);

#define HWTALLY_INLINE_ static inline __attribute__((always_inline))

/* True for as long as the harness wants another iteration. Only the body of this loop is measured. */
HWTALLY_INLINE_ int hwtally_bench_loop(hwtally_bench *bench)
{
    __asm__ volatile("" : "+r"(bench->left_));
    if (__builtin_expect(--bench->left_ != 0, 1))
        return 1;
    bench->left_ = hwtally_bench_next_(bench->run_);
    if (bench->left_ != 0)
        return 1;

    /* If the result were computed, the compiler might test it again in every iteration. */
    __asm__ volatile("");
    bench->left_ = 1;
    return 0;
}

/* The size of this run of a HWTALLY_BENCH_SIZES benchmark; otherwise 0. */
HWTALLY_INLINE_ int64_t hwtally_bench_size(const hwtally_bench *bench)
{
    return bench->size_;
}

/* What lies between a pause and a resume inside the loop is not measured. */
HWTALLY_INLINE_ void hwtally_bench_pause(hwtally_bench *bench)
{
    hwtally_bench_pause_(bench->run_);
}

HWTALLY_INLINE_ void hwtally_bench_resume(hwtally_bench *bench)
{
    hwtally_bench_resume_(bench->run_);
}

/* How much one iteration handles, for items and bytes per second. */
HWTALLY_INLINE_ void hwtally_bench_items(hwtally_bench *bench, double items)
{
    hwtally_bench_items_(bench->run_, items);
}

HWTALLY_INLINE_ void hwtally_bench_bytes(hwtally_bench *bench, double bytes)
{
    hwtally_bench_bytes_(bench->run_, bytes);
}

/* Makes the benchmark an error, with no figures. Return or leave the loop afterwards. */
HWTALLY_INLINE_ void hwtally_bench_fail(hwtally_bench *bench, const char *message)
{
    hwtally_bench_fail_(bench->run_, message);
}

#ifdef __cplusplus
#define HWTALLY_AUTO_ const auto &
#else
#define HWTALLY_AUTO_ __extension__ __auto_type
#endif

/* Makes the compiler compute a value, and all the memory written so far, as if they were used. */
#define HWTALLY_KEEP(value)                                                                                  \
    do {                                                                                                     \
        HWTALLY_AUTO_ hwtally_kept_ = (value);                                                               \
        __asm__ volatile("" : : "r,m"(hwtally_kept_) : "memory");                                            \
    } while (0)

/* Makes the compiler forget what a variable holds, so that it cannot do work on a constant in advance. */
#define HWTALLY_FORGET(variable) __asm__ volatile("" : "+m"(variable))

#define HWTALLY_DEFINE_ENTRY_(entry, body)                                                                   \
    static inline void body(hwtally_bench *bench);                                                           \
    static __attribute__((unused, aligned(64))) void entry(hwtally_bench_run_ *run, int64_t size)            \
    {                                                                                                        \
        hwtally_bench bench = {1, size, run};                                                                \
        body(&bench);                                                                                        \
    }

#define HWTALLY_DEFINE_BENCH_(name, sizes, count)                                                            \
    HWTALLY_DEFINE_ENTRY_(hwtally_entry_of_##name, hwtally_body_of_##name)                                   \
    static __attribute__((constructor)) void hwtally_register_##name(void)                                   \
    {                                                                                                        \
        hwtally_bench_register_(#name, hwtally_entry_of_##name, sizes, count);                               \
    }                                                                                                        \
    static inline void hwtally_body_of_##name(hwtally_bench *bench)

/* Defines a benchmark, whose body has a parameter `bench`. */
#define HWTALLY_BENCH(name) HWTALLY_DEFINE_BENCH_(name, NULL, 0)

/* The same, run once for each size and named NAME/SIZE. */
#define HWTALLY_BENCH_SIZES(name, ...)                                                                       \
    static const int64_t hwtally_sizes_of_##name[] = {__VA_ARGS__};                                          \
    HWTALLY_DEFINE_BENCH_(name, hwtally_sizes_of_##name, sizeof hwtally_sizes_of_##name / sizeof(int64_t))

/* The harness measures its own cost on these two, which get the benchmarks' compiler flags. */
HWTALLY_DEFINE_ENTRY_(hwtally_empty_entry_, hwtally_empty_body_)
HWTALLY_DEFINE_ENTRY_(hwtally_pausing_entry_, hwtally_pausing_body_)

/* A loop with no body at all would be compiled to another shape than a benchmark's. */
static inline void hwtally_empty_body_(hwtally_bench *bench)
{
    while (hwtally_bench_loop(bench))
        __asm__ volatile("");
}

static inline void hwtally_pausing_body_(hwtally_bench *bench)
{
    while (hwtally_bench_loop(bench)) {
        hwtally_bench_pause(bench);
        hwtally_bench_resume(bench);
    }
}

/* Runs the benchmarks as the command line says, and gives the exit status. */
static inline int hwtally_bench_main(int argc, char **argv)
{
    return hwtally_bench_main_(argc, argv, hwtally_empty_entry_, hwtally_pausing_entry_);
}

#define HWTALLY_BENCH_MAIN()                                                                                 \
    int main(int argc, char **argv)                                                                          \
    {                                                                                                        \
        return hwtally_bench_main(argc, argv);                                                               \
    }

#ifdef __cplusplus
}
#endif

#endif
