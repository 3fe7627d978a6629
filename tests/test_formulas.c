/* The parser of formulas, against expressions whose values the test works out as it writes them; and metrics
 * through the library's interface. */
#include "check.h"
#include "event/metric.h"
#include "fuzz/fuzz.h"
#include "report.h"

#include <math.h>

static const char *const names[] = {"page-faults", "cpu/event=0x3c,umask=1/u", "sched:sched_switch",
                                    "wall-time", "mem:0x10/8:w"};

struct expression {
    const char *text;
    long double value; /* NaN after a division by 0 */
    int precedence;    /* 1 for a sum, 2 for a product, and 3 for what needs no brackets */
};

/* The value of each name is its index, so the first is a divisor of 0. */
static struct expression random_leaf(struct pool *pool, uint64_t *seed)
{
    size_t index = (size_t)(next_random(seed) % COUNT_OF(names));
    if (next_random(seed) % 2)
        return (struct expression){names[index], (long double)index, 3};

    double number = ((double)(next_random(seed) % 400) - 100) / 4;
    return (struct expression){hwt_pool_text(pool, next_random(seed) % 2 ? "%g" : "%e", number), number, 3};
}

static const char *operand_text(struct pool *pool, struct expression operand, int least_precedence,
                                uint64_t *seed)
{
    if (operand.precedence >= least_precedence && next_random(seed) % 8)
        return operand.text;
    return hwt_pool_text(pool, next_random(seed) % 2 ? "(%s)" : "( %s\t)", operand.text);
}

static struct expression random_expression(struct pool *pool, int depth,
                                           uint64_t *seed) // NOLINT(misc-no-recursion)
{
    if (depth == 0 || next_random(seed) % 4 == 0)
        return random_leaf(pool, seed);

    struct expression left = random_expression(pool, depth - 1, seed);
    struct expression right = random_expression(pool, depth - 1, seed);
    size_t sign = (size_t)(next_random(seed) % 4);
    long double quotient = right.value == 0 ? NAN : left.value / right.value;
    const long double values[] = {left.value + right.value, left.value - right.value,
                                  left.value * right.value, quotient};

    int precedence = sign < 2 ? 1 : 2;
    const char *left_text = operand_text(pool, left, precedence, seed);
    const char *right_text = operand_text(pool, right, precedence + 1, seed);
    return (struct expression){hwt_pool_text(pool, "%s %c  %s", left_text, "+-*/"[sign], right_text),
                               values[sign], precedence};
}

static void random_formulas_have_their_values(void)
{
    uint64_t seed = 3;
    for (int i = 0; i < 20000; i++) {
        struct pool pool = {};
        struct expression expected = random_expression(&pool, 5, &seed);
        struct metric_list list = {};
        hwtally_error error;
        if (hwt_parse_metrics(&pool, &list, hwt_pool_text(&pool, " x = %s ,ipc\r\n", expected.text), &error) <
            0)
            fail_msg("%s: %s", expected.text, error.message);
        assert_int_equal(list.count, 2);

        const struct formula *formula = &list.items[0].formula;
        long double inputs[COUNT_OF(names)];
        for (size_t input = 0; input < formula->input_count; input++)
            inputs[input] = hwt_word_index(formula->inputs[input].name, names, COUNT_OF(names));

        long double value = 0;
        bool has_value = hwt_evaluate(formula, inputs, &value);
        if (has_value == (bool)isnan(expected.value) || (has_value && value != expected.value))
            fail_msg("%s is %Lg, not %Lg", expected.text, expected.value, value);
        hwt_pool_free(&pool);
    }
}

static void damaged_formulas_are_parsed_or_refused(void)
{
    static const char damage[] = "()+-*/,;= \n.e0a\xff";
    uint64_t seed = 4;
    for (int i = 0; i < 50000; i++) {
        struct pool pool = {};
        char text[FORMULA_MAX_BYTES];
        int length = snprintf(text, sizeof text, "x=%s", random_expression(&pool, 3, &seed).text);
        for (uint64_t edits = 1 + next_random(&seed) % 3; edits; edits--)
            text[next_random(&seed) % (size_t)length] = damage[next_random(&seed) % (sizeof damage - 1)];

        assert_int_equal(LLVMFuzzerTestOneInput((const uint8_t *)text, (size_t)length), 0);
        hwt_pool_free(&pool);
    }
}

static void assert_refused(const char *name, const char *formula, int code, const char *part)
{
    hwtally_error error;
    assert_int_equal(hwtally_define_metric_with(name, formula, &error), -code);
    assert_holds(error.message, part);
}

static const char *nested(struct pool *pool, int depth)
{
    const char *text = "1";
    while (depth--)
        text = hwt_pool_text(pool, "1 + 1 * (%s)", text);
    return text;
}

static void a_bad_formula_is_refused_with_the_place_and_the_cause(void)
{
    assert_refused("x", "faults/cs", EINVAL,
                   "character 1 of its formula ('faults/cs'): an operator needs a blank");
    assert_refused("x", "(1 + 2)/3", EINVAL, "character 8");
    assert_refused("x", "1 + * 2", EINVAL, "character 5 of its formula ('* 2'): a number, an event or '('");
    assert_refused("x", "(1 + 2", EINVAL, "at the end of its formula: an operator or ')'");
    assert_refused("x", "1 + 2)", EINVAL, "this ')' has no '('");
    assert_refused("x", "1e999", EINVAL, "not a number in range");
    assert_refused("x", "@cache / 2", EINVAL, "not the name of one event");
    assert_refused("x", "1,y=2", EINVAL, "an operator should be here");
    assert_refused("x", "", EINVAL, "at the end");
    assert_refused("a b", "1", EINVAL, "cannot name a metric");
    assert_refused("cycles", "1", EEXIST, "another meaning");
    assert_refused("ipx", nullptr, ENOENT, "did you mean 'ipc'");
    assert_int_equal(hwtally_define_metric(nullptr, "1"), -EINVAL);

    assert_int_equal(hwtally_define_metric("x", "faults + 1"), 0);
    assert_int_equal(hwtally_define_metric("X", " (page-faults)  + 1\r\n"), 0);
    assert_refused("x", "faults + 2", EEXIST, "two different formulas");
}

static void the_limits_are_as_stated(void)
{
    struct pool pool = {};
    assert_int_equal(hwtally_define_metric("deep", nested(&pool, FORMULA_MAX_DEPTH)), 0);
    assert_refused("deeper", nested(&pool, FORMULA_MAX_DEPTH + 1), E2BIG, "more than 32 deep");
    assert_int_equal(hwtally_define_metric("long", hwt_pool_text(&pool, "1 + %4092s", "1")), 0);
    assert_refused("longer", hwt_pool_text(&pool, "1 + %4093s", "1"), E2BIG, "longer than 4096 bytes");

    const char *sum = "r0";
    for (int i = 1; i <= FORMULA_MAX_INPUTS; i++)
        sum = hwt_pool_text(&pool, "%s + r%d", sum, i);
    assert_refused("wide", sum, E2BIG, "more than 64 events");

    for (int i = 2; i < METRIC_LIST_MAX_METRICS; i++)
        assert_int_equal(hwtally_define_metric(hwt_pool_text(&pool, "m%d", i), "1"), 0);
    assert_refused("one-more", "1", E2BIG, "more than 256 metrics");

    hwtally_counters *set = open_set("task-clock", HWTALLY_THREAD);
    assert_holds(printed(set, "json"), "{\"name\":\"deep\",\"value\":33,");
    hwtally_close(set);
    hwt_pool_free(&pool);
}

static double metric_value(json_object *report, const char *result, const char *name)
{
    return json_object_get_double(field(metric_named(result_named(report, result), name), "value"));
}

static void a_programs_metrics_open_their_events_and_reach_its_report(void)
{
    setenv("HWTALLY_METRICS", "\xef\xbb\xbf twice = 2 * Minor-Faults \r\n", 1);
    assert_int_equal(hwtally_define_metric("each", "minor-faults / calls"), 0);
    start_session("task-clock");
    for (int i = 0; i < 4; i++) {
        HWTALLY_REGION("work");
        take_faults(250);
    }
    assert_int_equal(hwtally_define_metric("late", "minor-faults + 1"), 0);
    assert_int_equal(hwtally_define_metric("too-late", "major-faults + 1"), 0);

    json_object *report = end_session();
    double faults = (double)event_number(report, "work", "minor-faults", "value");
    assert_faults((uint64_t)faults, 1000, 1010);
    assert_true(metric_value(report, "work", "each") == faults / 4);
    assert_true(metric_value(report, "work", "twice") == 2 * faults);
    assert_true(metric_value(report, "work", "late") == faults + 1);
    assert_true(metric_value(report, "session", "each") >= faults);
    assert_holds(text_of(metric_named(result_named(report, "work"), "too-late"), "reason"),
                 "major-faults was not measured");
}

static void a_bad_metric_in_the_environment_costs_only_itself(void)
{
    setenv("HWTALLY_METRICS", "a=fualts + 1,b=minor-faults + 1,c=1 +", 1);
    start_session(nullptr);
    take_faults(100);

    json_object *report = end_session();
    const char *notes = json_object_to_json_string(field(report, "notes"));
    assert_holds(notes, "unknown event 'fualts'; did you mean 'faults'");
    assert_holds(notes, "in the metric 'c', at the end of its formula");
    assert_true(metric_value(report, "session", "b") > 100);
    assert_true(event_number(report, "session", "page-faults", "value") >= 100);
}

static void a_printed_set_has_the_metrics_that_its_events_allow(void)
{
    assert_int_equal(hwtally_define_metric("half", "faults / 2"), 0);
    assert_int_equal(hwtally_define_metric("other", "major-faults / 2"), 0);
    hwtally_counters *set = open_set("page-faults", HWTALLY_THREAD);
    assert_holds(printed(set, "table"), "half");
    assert_lacks(printed(set, "json"), "other");
    hwtally_close(set);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(random_formulas_have_their_values),
        ISOLATED(damaged_formulas_are_parsed_or_refused),
        ISOLATED(a_bad_formula_is_refused_with_the_place_and_the_cause),
        ISOLATED(the_limits_are_as_stated),
        ISOLATED(a_programs_metrics_open_their_events_and_reach_its_report),
        ISOLATED(a_bad_metric_in_the_environment_costs_only_itself),
        ISOLATED(a_printed_set_has_the_metrics_that_its_events_allow),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
