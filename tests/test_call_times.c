/* The statistics of single calls, from a ledger to a result. The calls are made up, with seeded durations, so
 * that the exact percentiles are known, and so that a call can last ten seconds. */
#include "check.h"

#include "region/collect.h"
#include "region/roster.h"
#include "region/tally.h"

#include <math.h>

struct maker {
    struct ledger_worker *worker;
    struct entry_writer tally;
    struct ledger_entry *entry;
};

static struct ledger ledger;
static ledger_offset program;
static hwtally_counters *set;

static struct maker add_maker(void)
{
    if (!set) {
        assert_int_equal(hwt_ledger_create(&ledger), 0);
        program = hwt_roster_add(&ledger, 0);
        set = open_set("page-faults", HWTALLY_THREAD);
    }

    struct maker maker = {.worker = hwt_ledger_add_worker(&ledger, program, RESULT_REGION, set)};
    assert_non_null(maker.worker);
    maker.tally = hwt_entry_writer_for(&ledger, maker.worker, set);
    maker.entry = hwt_ledger_add_entry(&ledger, maker.worker, nullptr, 0, "region");
    return maker;
}

/* A call with no faults goes the way of a quiet one, if the markers would let it. */
static void make_call(const struct maker *maker, uint64_t duration_ns, uint64_t faults)
{
    hwt_tally_open(maker->entry);
    if (faults == 0 && hwt_is_ordinary_call(maker->entry, duration_ns) &&
        hwt_count_in_bucket(&maker->tally, maker->entry, duration_ns)) {
        hwt_tally_quiet_call(maker->entry, duration_ns, nullptr);
        return;
    }

    struct reading reading = {faults, duration_ns, duration_ns};
    hwt_tally_call(&maker->tally, maker->entry,
                   &(struct ended_call){.duration_ns = duration_ns, .readings = &reading});
}

/* The documents stay, since each interval needs the one before. */
static struct document *collect(struct claim_rules rules)
{
    static struct document documents[1000];
    static size_t count;
    static const struct collection *previous;

    struct document *document = &documents[count++];
    const struct selection all = {.ledger = &ledger, .program = program};
    const struct collection *collection =
        hwt_collect_from(&all, 1, rules, rules.is_interval ? previous : nullptr, document);
    if (rules.is_interval)
        previous = collection;
    assert_false(document->pool.failed);
    return document;
}

static struct result first_result(struct claim_rules rules)
{
    struct document *document = collect(rules);
    assert_true(hwt_document_size(document) > 0);
    return hwt_document_result(document, 0, &document->pool);
}

static const struct claim_rules peek = {.mode = PEEK_AT_ALL};
static const struct claim_rules claim = {.mode = CLAIM_NEW};
static const struct claim_rules interval = {
    .mode = PEEK_AT_ALL, .leaves_open_calls = true, .is_interval = true};

static int ascending(const void *one, const void *other)
{
    return (*(const uint64_t *)one > *(const uint64_t *)other) -
           (*(const uint64_t *)one < *(const uint64_t *)other);
}

static void assert_near(uint64_t found, uint64_t exact, double error)
{
    assert_in_range(found, (uint64_t)((double)exact * (1 - error)), (uint64_t)((double)exact * (1 + error)));
}

/* `extremes_error` is for the least, since only the first part of a run knows that exactly. */
static void check_against(const struct result *result, uint64_t *durations, size_t count,
                          double extremes_error)
{
    enum { JITTER_NS = 64 };
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += durations[i];
    qsort(durations, count, sizeof *durations, ascending);
    assert_int_equal(result->calls, count);
    assert_int_equal((uint64_t)result->duration.value, sum);

    const struct call_times *times = result->times;
    assert_int_equal(hwt_calls_in_buckets(times->buckets, times->bucket_count), count);
    assert_near(times->percentiles_ns[PERCENTILE_MIN], durations[0], extremes_error);
    assert_near(times->percentiles_ns[PERCENTILE_MEDIAN], durations[(count + 1) / 2 - 1], 0.032);
    assert_near(times->percentiles_ns[PERCENTILE_90], durations[(count * 9 + 9) / 10 - 1], 0.032);
    assert_near(times->percentiles_ns[PERCENTILE_99], durations[(count * 99 + 99) / 100 - 1], 0.032);
    assert_int_equal(times->percentiles_ns[PERCENTILE_MAX], durations[count - 1]);

    assert_int_equal(times->slow_count, count < 5 ? count : 5);
    assert_int_equal(times->slowest[0].duration_ns, durations[count - 1]);
    for (size_t i = 0; i < times->slow_count; i++)
        assert_in_range(times->slowest[i].duration_ns, durations[count - 1 - i] - JITTER_NS,
                        durations[count - 1 - i]);
}

static double uniform(uint64_t *seed)
{
    return (double)next_random(seed) * 0x1p-31;
}

/* Calls around some scale, that are spread by anything from nothing to eight powers of ten. */
static size_t make_seeded_calls(const struct maker *makers, size_t maker_count, uint64_t *seed,
                                uint64_t *durations)
{
    size_t count = (size_t)pow(20000, uniform(seed));
    double centre = 2 + 8 * uniform(seed);
    double width = 8 * pow(uniform(seed), 4);

    for (size_t i = 0; i < count; i++) {
        durations[i] = (uint64_t)pow(10, fmin(10, fmax(2, centre + width * (uniform(seed) - 0.5))));
        make_call(&makers[next_random(seed) % maker_count], durations[i], next_random(seed) % 16 == 0);
    }
    return count;
}

static uint64_t durations[1 << 20];

static void percentiles_are_close_from_100_ns_to_10_s_over_workers(void)
{
    bool has_shortest = false;
    bool has_longest = false;
    for (uint64_t round = 1, seed = 14; round <= 300; round++) {
        struct maker makers[] = {add_maker(), add_maker(), add_maker()};
        size_t count = make_seeded_calls(makers, 1 + round % 3, &seed, durations);

        struct result result = first_result(claim);
        check_against(&result, durations, count, 0);
        has_shortest |= count > 1000 && durations[0] == 100;
        has_longest |= count > 1000 && durations[count - 1] == 10'000'000'000;
    }
    assert_true(has_shortest && has_longest);
}

/* The first interval is the slowest by far, and must not hide the slowest calls of the rest. */
static void intervals_and_later_reports_have_only_their_own_calls(void)
{
    struct maker maker = add_maker();
    size_t total = 0;
    for (; total < 10; total++) {
        durations[total] = 20'000'000'000 + 1000 * total;
        make_call(&maker, durations[total], 0);
    }
    collect(interval);

    uint64_t seed = 15;
    for (int round = 0; round < 40; round++) {
        size_t count = make_seeded_calls(&maker, 1, &seed, durations + total);
        struct result part = first_result(interval);
        check_against(&part, durations + total, count, 0.032);
        total += count;
    }

    struct result whole = first_result(claim);
    check_against(&whole, durations, total, 0);
    size_t count = make_seeded_calls(&maker, 1, &seed, durations);
    struct result later = first_result(claim);
    check_against(&later, durations, count, 0.032);
}

/* The worker is stopped between counting a call in its bucket and adding it to the totals. */
static void a_call_that_is_only_in_its_bucket_waits_for_the_next_interval(void)
{
    struct maker maker = add_maker();
    for (int i = 0; i < 20; i++)
        make_call(&maker, 1000, 0);

    assert_true(hwt_count_in_bucket(&maker.tally, maker.entry, 1000));
    struct result first = first_result(interval);
    assert_int_equal(hwt_calls_in_buckets(first.times->buckets, first.times->bucket_count), 20);
    assert_int_equal(hwt_document_size(collect(interval)), 0);

    hwt_tally_quiet_call(maker.entry, 1000, nullptr);
    struct result next = first_result(interval);
    assert_int_equal(next.calls, 1);
    assert_int_equal(hwt_calls_in_buckets(next.times->buckets, next.times->bucket_count), 1);
}

static void a_bucket_goes_on_past_32_bits(void)
{
    struct maker maker = add_maker();
    for (int i = 0; i < 20; i++)
        make_call(&maker, 1000, 0);
    uint32_t *counter = hwt_usual_counter(maker.entry, 1000);
    uint64_t skipped = UINT32_MAX - 1 - *counter;
    *counter = UINT32_MAX - 1;
    maker.entry->state += skipped * ENTRY_ONE_CALL;

    for (int i = 0; i < 10; i++)
        make_call(&maker, 1000, 0);
    struct result result = first_result(peek);
    assert_int_equal(result.calls, skipped + 30);
    assert_int_equal(hwt_calls_in_buckets(result.times->buckets, result.times->bucket_count), skipped + 30);
}

static void a_worker_that_dies_while_writing_its_totals_leaves_whole_calls(void)
{
    struct maker maker = add_maker();
    make_call(&maker, 1000, 3);
    make_call(&maker, 2000, 4);

    maker.entry->state |= ENTRY_IS_STAGED;
    maker.entry->readings[0] = (struct reading){3, 1000, 1000};
    struct result result = first_result(peek);
    assert_int_equal(result.calls, 2);
    assert_int_equal((uint64_t)result.figures[0].value, 7);
    assert_int_equal(result.figures[0].status, HWTALLY_COUNTED);
}

static void a_region_that_is_called_once_takes_no_more_room(void)
{
    struct maker maker = add_maker();
    uint64_t used = hwt_ledger_head(&ledger)->used;
    make_call(&maker, 12345, 6);
    assert_int_equal(hwt_ledger_head(&ledger)->used, used);

    struct result result = first_result(peek);
    check_against(&result, (uint64_t[]){12345}, 1, 0);
    assert_int_equal((uint64_t)result.times->slowest[0].events[0].value, 6);
}

static void a_full_ledger_loses_percentiles_and_then_says_that_it_loses_later_calls(void)
{
    struct maker maker = add_maker();
    struct ledger_head *head = hwt_ledger_head(&ledger);
    head->used = head->size / 2;
    for (uint64_t i = 1; i <= 100; i++)
        make_call(&maker, 1000 * i, 1);

    for (int report = 0; report < 2; report++) {
        struct document *document = collect(claim);
        struct result result = hwt_document_result(document, 0, &document->pool);
        assert_int_equal(result.calls, report == 0 ? 100 : 1);
        assert_int_equal((uint64_t)result.figures[0].value, result.calls);
        assert_int_equal(result.figures[0].status, HWTALLY_COUNTED);
        assert_null(result.times);
        assert_holds(document->notes[0], "too full to keep the percentiles");
        make_call(&maker, 1000, 1);
    }

    head->used = head->size;
    assert_holds(collect(claim)->notes[0], "later calls will be in no report");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(percentiles_are_close_from_100_ns_to_10_s_over_workers),
        ISOLATED(intervals_and_later_reports_have_only_their_own_calls),
        ISOLATED(a_call_that_is_only_in_its_bucket_waits_for_the_next_interval),
        ISOLATED(a_bucket_goes_on_past_32_bits),
        ISOLATED(a_worker_that_dies_while_writing_its_totals_leaves_whole_calls),
        ISOLATED(a_region_that_is_called_once_takes_no_more_room),
        ISOLATED(a_full_ledger_loses_percentiles_and_then_says_that_it_loses_later_calls),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
