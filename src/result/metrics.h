/* Metrics: the figures that formulas derive from a result's events, such as instructions per cycle. Each has
 * the weakest status of its inputs.
 *
 * One that was asked for is always there, with no value if an input has none or a divisor is 0. A built-in
 * ratio that was not asked for is left out instead. */
#ifndef HWT_RESULT_METRICS_H
#define HWT_RESULT_METRICS_H

#include "result/document.h"

struct metrics {
    struct figure *items;
    size_t count;
};

/* What metrics depend on besides their result. */
struct derivation {
    const struct metric_list *asked;
    const char *cpu;   /* the name of the one that the result was measured on */
    bool with_samples; /* a metric gets a sample for each of its inputs' samples */
};

/* Both record any failure in the pool. */
struct metrics hwt_derive_metrics(struct pool *pool, const struct result *result,
                                  const struct derivation *derivation);
struct metrics hwt_metrics_of(struct pool *pool, const struct document *document,
                              const struct result *result);

/* The result's event or duration that a formula's input names, or nullptr. */
const struct figure *hwt_figure_for_input(const struct result *result, const struct formula_input *input);

/* The figure's value over the result's duration. False if either is missing, the duration is 0, or the figure
 * is a peak, which has no rate. */
bool hwt_per_second(const struct result *result, const struct figure *figure, double *rate);

#endif
