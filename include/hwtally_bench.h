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
#include <exception>

extern "C" {
#endif

/* Names that end in an underscore serve the macros and are not for direct use. */
typedef struct hwtally_bench_run_ hwtally_bench_run_;

/* The library never sees its address, so that the compiler can keep the count in a register. */
typedef struct {
    uint64_t left_;
    int64_t size_;
    hwtally_bench_run_ *run_;
    int zero_; /* the compiler can tell its value only where it has the whole struct in registers */
} hwtally_bench;

typedef void hwtally_bench_entry_(hwtally_bench_run_ *run, int64_t size);
typedef void hwtally_bench_body_(hwtally_bench *bench, void *context);
typedef void hwtally_bench_caller_(hwtally_bench_run_ *run, hwtally_bench_body_ *body, void *context);

typedef struct {
    hwtally_bench_body_ *empty_;
    hwtally_bench_body_ *pausing_;
} hwtally_bench_loops_;

HWTALLY_API int hwtally_bench_add_(const char *name, hwtally_bench_caller_ *caller, hwtally_bench_body_ *body,
                                   void *context, const hwtally_bench_loops_ *own_loops);
HWTALLY_API void hwtally_bench_register_(const char *name, hwtally_bench_entry_ *entry, const int64_t *sizes,
                                         size_t count);
HWTALLY_API uint64_t hwtally_bench_next_(hwtally_bench_run_ *run);
HWTALLY_API void hwtally_bench_pause_(hwtally_bench_run_ *run);
HWTALLY_API void hwtally_bench_resume_(hwtally_bench_run_ *run);
HWTALLY_API void hwtally_bench_items_(hwtally_bench_run_ *run, double items);
HWTALLY_API void hwtally_bench_bytes_(hwtally_bench_run_ *run, double bytes);
HWTALLY_API void hwtally_bench_counter_(hwtally_bench_run_ *run, const char *name, double per_iteration);
HWTALLY_API void hwtally_bench_skip_(hwtally_bench_run_ *run, const char *reason);
HWTALLY_API void hwtally_bench_fail_(hwtally_bench_run_ *run, const char *message);
HWTALLY_API int hwtally_bench_main_(int argc, char **argv, hwtally_bench_entry_ *empty_loop,
                                    hwtally_bench_entry_ *pausing_loop);

#define HWTALLY_INLINE_ static inline __attribute__((always_inline))

/* True for as long as the harness wants another iteration. Only the body of this loop is measured. */
HWTALLY_INLINE_ int hwtally_bench_loop(hwtally_bench *bench)
{
    /* In a function that was not inlined, the count is in memory. x86 counts down there in one instruction
     * too. */
    if (__builtin_constant_p(bench->zero_)) /* NOLINT(bugprone-branch-clone) */
        __asm__ volatile("" : "+r"(bench->left_));
    else
        __asm__ volatile("" : "+m"(bench->left_));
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

/* A figure of your own, which is reported beside the events. The name is copied, and the last value counts.
 */
HWTALLY_INLINE_ void hwtally_bench_counter(hwtally_bench *bench, const char *name, double per_iteration)
{
    hwtally_bench_counter_(bench->run_, name, per_iteration);
}

/* Reports the benchmark as skipped, which is no failure. Return or leave the loop afterwards. */
HWTALLY_INLINE_ void hwtally_bench_skip(hwtally_bench *bench, const char *reason)
{
    hwtally_bench_skip_(bench->run_, reason);
}

/* Makes the benchmark an error, with no figures. Return or leave the loop afterwards. */
HWTALLY_INLINE_ void hwtally_bench_fail(hwtally_bench *bench, const char *message)
{
    hwtally_bench_fail_(bench->run_, message);
}

/* HWTALLY_KEEP(value) makes the compiler compute a value, and all the memory written so far, as if they were
 * used. A struct or class is kept where it is, since a compiler copies one that may go into a register. */
#ifdef __cplusplus
extern "C++" {
template <bool> struct hwtally_is_in_memory_ {
};

template <typename T> HWTALLY_INLINE_ void hwtally_keep_(const T &value, hwtally_is_in_memory_<true>)
{
    __asm__ volatile("" : : "m"(value) : "memory");
}

template <typename T> HWTALLY_INLINE_ void hwtally_keep_(const T &value, hwtally_is_in_memory_<false>)
{
    __asm__ volatile("" : : "r,m"(value) : "memory");
}

template <typename T> HWTALLY_INLINE_ void hwtally_keep_(const T &value)
{
    hwtally_keep_(value, hwtally_is_in_memory_<(__is_class(T) || __is_union(T))>());
}

template <typename T, size_t length> HWTALLY_INLINE_ void hwtally_keep_(const T (&array)[length])
{
    hwtally_keep_(array, hwtally_is_in_memory_<true>());
}
}

#define HWTALLY_KEEP(...) hwtally_keep_((__VA_ARGS__))
#else
/* The two classes of type are GCC's numbers for a struct and a union. */
#define HWTALLY_IF_STRUCT_(value, then, otherwise)                                                           \
    __builtin_choose_expr(__builtin_classify_type(value) == 12 || __builtin_classify_type(value) == 13,      \
                          then, otherwise)

/* The struct may be a function's result, which "m" refuses. Clang needs no "m" to leave it in place. GCC
 * takes the address of either arm of a condition that it cannot see through at once, and makes a temporary
 * only if it must. */
#ifdef __clang__
#define HWTALLY_KEEP_STRUCT_(value) __asm__ volatile("" : : "r,m"(value) : "memory")
#else
#define HWTALLY_KEEP_STRUCT_(value)                                                                          \
    __typeof__(value) *hwtally_none_ = NULL;                                                                 \
    __asm__ volatile("" : : "m"(hwtally_none_ ? *hwtally_none_ : (value)) : "memory")
#endif

typedef struct {
    char unused_;
} hwtally_no_struct_;

#define HWTALLY_KEEP(...)                                                                                    \
    do {                                                                                                     \
        if (HWTALLY_IF_STRUCT_((__VA_ARGS__), 1, 0)) {                                                       \
            HWTALLY_KEEP_STRUCT_(HWTALLY_IF_STRUCT_((__VA_ARGS__), (__VA_ARGS__), (hwtally_no_struct_){0})); \
        } else {                                                                                             \
            __extension__ __auto_type hwtally_kept_ = HWTALLY_IF_STRUCT_((__VA_ARGS__), 0, (__VA_ARGS__));   \
            __asm__ volatile("" : : "r,m"(hwtally_kept_) : "memory");                                        \
        }                                                                                                    \
    } while (0)
#endif

/* Makes the compiler forget what a variable holds, so that it cannot do work on a constant in advance. */
#define HWTALLY_FORGET(variable) __asm__ volatile("" : "+m"(variable))

/* An exception that leaves a benchmark makes it fail, and the others still run. */
#if defined(__cpp_exceptions) || (defined(__cplusplus) && defined(__EXCEPTIONS))
#define HWTALLY_CATCHING_(run, call)                                                                         \
    try {                                                                                                    \
        call;                                                                                                \
    } catch (const std::exception &hwtally_thrown_) {                                                        \
        hwtally_bench_fail_(run, hwtally_thrown_.what());                                                    \
    } catch (const char *hwtally_thrown_) {                                                                  \
        hwtally_bench_fail_(run, hwtally_thrown_);                                                           \
    } catch (...) {                                                                                          \
        hwtally_bench_fail_(run, "it threw an exception");                                                   \
    }
#else
#define HWTALLY_CATCHING_(run, call) call;
#endif

#define HWTALLY_DEFINE_ENTRY_(entry, body)                                                                   \
    static inline void body(hwtally_bench *bench);                                                           \
    static inline __attribute__((aligned(64))) void entry(hwtally_bench_run_ *run, int64_t size)             \
    {                                                                                                        \
        hwtally_bench bench = {1, size, run, 0};                                                             \
        HWTALLY_CATCHING_(run, body(&bench))                                                                 \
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

/* A body that is called through a pointer keeps its count in memory, and so do these two. */
static inline void hwtally_added_empty_body_(hwtally_bench *bench, void *context)
{
    (void)context;
    while (hwtally_bench_loop(bench))
        __asm__ volatile("" : : : "memory");
}

static inline void hwtally_added_pausing_body_(hwtally_bench *bench, void *context)
{
    (void)context;
    hwtally_pausing_body_(bench);
}

static inline void hwtally_call_added_(hwtally_bench_run_ *run, hwtally_bench_body_ *body, void *context)
{
    hwtally_bench bench = {1, 0, run, 0};
    HWTALLY_CATCHING_(run, body(&bench, context))
}

/* Adds a benchmark, before hwtally_bench_main. The name is copied. Gives 0, or a negative errno for a name
 * that is missing or taken, which hwtally_bench_main then reports too. */
static inline int hwtally_bench_add(const char *name, void (*body)(hwtally_bench *bench, void *context),
                                    void *context)
{
    static const hwtally_bench_loops_ own_loops = {hwtally_added_empty_body_, hwtally_added_pausing_body_};
    return hwtally_bench_add_(name, hwtally_call_added_, body, context, &own_loops);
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
