/* What the tests on a made-up machine share. */
#ifndef TESTS_FAKE_ON_FAKE_H
#define TESTS_FAKE_ON_FAKE_H

#include "check.h"
#include "machine.h"

/* A running set for the calling thread. From now on the clock moves only as the machine runs. */
static inline hwtally_counters *started(const char *events)
{
    need_perf();
    if (!fake.now)
        fake.now = MILLISECONDS;

    hwtally_counters *set = open_set(events, HWTALLY_THREAD);
    hwtally_start(set);
    return set;
}

static inline void expect(hwtally_counters *set, size_t index, uint64_t count, uint32_t status)
{
    hwtally_value value = value_at(set, index);
    assert_int_equal(value.status, status);
    assert_int_equal(value.count, count);
}

static inline void expect_near(hwtally_counters *set, size_t index, uint64_t count, uint32_t status)
{
    hwtally_value value = value_at(set, index);
    assert_int_equal(value.status, status);
    assert_in_range(value.count, count - count / 100, count + count / 100);
}

static inline void expect_reason(const char *event, const char *part, const char *absent_part)
{
    hwtally_counters *set = open_set(event, HWTALLY_THREAD);
    assert_unavailable(set, 0, part);
    assert_lacks(description_at(set, 0).reason, absent_part);
    hwtally_close(set);
}

#endif
