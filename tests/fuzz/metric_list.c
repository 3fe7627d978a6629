/* The parser of metrics, and the evaluator, on any bytes. libFuzzer and the seeded property test both call
 * this. */
#include "fuzz.h"

#include "event/metric.h"

#include <stdlib.h>

/* A formula that was accepted is saved as its text, so that text must be accepted again as a list's item. */
static void check_metric(struct pool *pool, const struct metric *metric)
{
    long double inputs[FORMULA_MAX_INPUTS];
    for (size_t i = 0; i < FORMULA_MAX_INPUTS; i++)
        inputs[i] = (long double)i;
    long double value = 0;
    if (hwt_evaluate(&metric->formula, inputs, &value) && !__builtin_isfinite((double)value))
        abort();

    struct metric_list again = {};
    const char *item = hwt_pool_text(pool, "%s=%s", metric->name, metric->formula.text);
    if (hwt_parse_metrics(pool, &again, item, nullptr) < 0 || again.count != 1 ||
        again.items[0].formula.step_count != metric->formula.step_count)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct pool pool = {};
    struct metric_list list = {};
    hwtally_error error = {};
    int result = hwt_parse_metrics(&pool, &list, hwt_pool_slice(&pool, (const char *)bytes, size), &error);
    if (result < 0 && (error.code != -result || !error.message[0]))
        abort();

    for (size_t i = 0; i < list.count; i++)
        check_metric(&pool, &list.items[i]);
    hwt_pool_free(&pool);
    return 0;
}
