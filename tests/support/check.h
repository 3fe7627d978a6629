/* cmocka, and the checks that the tests share. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "workload.h"

#include <errno.h>
#include <hwtally.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A sanitizer's own memory takes page faults, so fault counts are only checked from below. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__clang__)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED 0
#endif
#define assert_faults(count, least, most)                                                                    \
    assert_in_range(count, least, SANITIZED ? 3 * (most) + 3000 : (most))

#define assert_holds(text, part) check_holds(text, part, true)
#define assert_lacks(text, part) check_holds(text, part, false)
void check_holds(const char *text, const char *part, bool wanted);

/* Each test runs in a process of its own, so that it may drop privileges, lower limits or crash. */
void run_isolated(void **test);
#define ISOLATED(function)                                                                                   \
    {                                                                                                        \
        #function, run_isolated, nullptr, nullptr, &(void (*)(void))                                         \
        {                                                                                                    \
            function                                                                                         \
        }                                                                                                    \
    }
[[noreturn]] void skip_because(const char *reason);
void need_perf(void);

/* With the argument "ordinary" it first drops root. Any other argument picks tests by a glob. Gives 77 if
 * every test was skipped. */
int run_all(int argc, char **argv, const struct CMUnitTest *tests, size_t count);

/* These fail the test instead of returning an error. */
hwtally_counters *open_set(const char *events, hwtally_scope scope);
hwtally_value value_at(hwtally_counters *set, size_t index);
hwtally_description description_at(hwtally_counters *set, size_t index);
/* The count of an event that must have been counted throughout. */
uint64_t count_at(hwtally_counters *set, size_t index);
void assert_unavailable(hwtally_counters *set, size_t index, const char *part_of_reason);
void assert_open_fails(const char *events, int code, const char *part_of_message);
/* What hwtally_print_as writes. It is good until the next call. */
const char *printed(hwtally_counters *set, const char *format);

pid_t start_child(void (*work)(void));
void wait_for_success(pid_t child);
/* Makes perf_event_open fail with that errno from now on, as a container's seccomp filter does. */
void forbid_perf(int error);

#endif
