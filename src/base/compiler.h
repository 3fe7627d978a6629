/* What the code asks of the compiler beyond C23. */
#ifndef HWT_BASE_COMPILER_H
#define HWT_BASE_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
/* An empty array may be nullptr, to which not even 0 may be added. */
#define END_OF(array, count) ((count) ? (array) + (count) : (array))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
/* A destructor that runs after all others of the program or plugin that the library is part of. */
#define AT_UNLOAD __attribute__((destructor(101)))
/* For a function that never returns, on a stack that is used again: ASan's marks would stay there. */
#define UNCHECKED_FRAME __attribute__((no_sanitize("address")))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* The type of every 64-bit field that the macros below are used on. 32-bit x86 would settle for an alignment
 * of 4, and an access could then tear. Clang's build for that CPU fails if one is missed. */
typedef uint64_t shared_u64 __attribute__((aligned(8)));

/* For a plain field that another thread, process or signal handler may be using. They give no ordering. */
#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define STORE(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(field, value) __atomic_store_n(&(field), (value), __ATOMIC_RELEASE)
#define FETCH_ADD(field, amount) __atomic_fetch_add(&(field), (amount), __ATOMIC_ACQ_REL)
/* Stores `value` if the field holds `expected`. If not, gives false and copies the field into `expected`. */
#define COMPARE_EXCHANGE(field, expected, value)                                                             \
    __atomic_compare_exchange_n(&(field), &(expected), (value), false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
#define COMPILER_BARRIER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Initial-exec storage is one load and never allocates, so a signal handler may use it. Only glibc keeps room
 * for it in a library that is loaded late. */
#include <limits.h>
#ifdef __GLIBC__
#define THREAD_LOCAL thread_local __attribute__((tls_model("initial-exec")))
#else
#define THREAD_LOCAL thread_local
#endif

#endif
