/* Binds each formula's inputs to a result's figures, and evaluates it. The user's formulas and top-down's
 * find them by name. A built-in ratio takes any pair of its events that count the same code. */
#include "result/metrics.h"

#include "base/units.h"
#include "event/generic_meanings.h"

enum { MOST_RATIO_INPUTS = 256, MOST_UNASKED_METRICS = 64 };

struct deriver {
    struct pool *pool;
    const struct result *result;
    const struct derivation *derivation;
    struct metrics metrics;
};

static void add_metric(struct deriver *deriver, const struct figure *metric)
{
    struct figure *added = POOL_APPEND(deriver->pool, deriver->metrics.items, deriver->metrics.count);
    if (added)
        *added = *metric;
}

static struct figure labelled(const char *name, const char *unit, struct quantity quantity)
{
    return (struct figure){.name = name,
                           .unit = unit,
                           .quantity = quantity,
                           .status = HWTALLY_COUNTED,
                           .coverage = 1,
                           .is_metric = true};
}

static void take_labels_of_input(struct figure *metric, const struct figure *input)
{
    if (input->status < metric->status) {
        metric->status = input->status;
        metric->reason = input->reason;
        metric->idle = input->idle;
    }
    if (input->coverage < metric->coverage)
        metric->coverage = input->coverage;
    if (input->mode != MODE_ALL)
        metric->mode = input->mode;
    if (input->source > metric->source)
        metric->source = input->source;

    if (hwt_is_time(input) && (metric->shortest_time_ns == 0 || input->value < metric->shortest_time_ns))
        metric->shortest_time_ns = input->value > 1 ? (float)input->value : 1;
}

/* A sample whose divisor is 0 is left out. */
static void derive_samples(struct pool *pool, struct figure *metric, const struct formula *formula,
                           const struct figure *const *inputs, size_t input_count)
{
    size_t count = 0;
    for (size_t i = 0; i < input_count; i++) {
        if (count && inputs[i]->samples.count && inputs[i]->samples.count != count) {
            metric->has_unpaired_inputs = true;
            return;
        }
        if (inputs[i]->samples.count)
            count = inputs[i]->samples.count;
    }

    for (size_t sample = 0; sample < count; sample++) {
        long double values[FORMULA_MAX_INPUTS];
        for (size_t i = 0; i < input_count; i++)
            values[i] = inputs[i]->samples.count ? inputs[i]->samples.items[sample] : inputs[i]->value;

        long double value = 0;
        if (hwt_evaluate(formula, values, &value))
            hwt_add_sample(pool, &metric->samples, (double)value);
    }
}

/* Gives the metric its status, and its value if it has one. */
static void evaluate(const struct deriver *deriver, struct figure *metric, const struct formula *formula,
                     const struct figure *const *inputs, size_t input_count)
{
    long double values[FORMULA_MAX_INPUTS];
    for (size_t i = 0; i < input_count; i++) {
        take_labels_of_input(metric, inputs[i]);
        values[i] = inputs[i]->value;
    }
    if (!hwt_has_value(metric))
        return;

    long double value = 0;
    if (!hwt_evaluate(formula, values, &value)) {
        metric->status = HWTALLY_NOT_COUNTED;
        metric->reason = "its formula divides by 0, or gives too large a number";
        return;
    }

    metric->value = (double)value;
    if (deriver->derivation->with_samples)
        derive_samples(deriver->pool, metric, formula, inputs, input_count);
}

/* A ratio makes sense only if both figures cover the same code. User-mode cycles over all of the CPU time,
 * say, would be a frequency that nothing ran at. */
static bool count_the_same_code(const struct figure *numerator, const struct figure *denominator)
{
    if (numerator->mode != denominator->mode)
        return false;
    if (hwt_is_time(denominator))
        return true;
    return strcmp(hwt_builtin_suffix(numerator->name), hwt_builtin_suffix(denominator->name)) == 0;
}

/* nullptr unless the ratio of these two would not mean what its name says. */
static const char *why_ratio_misleads(const struct deriver *deriver, const struct ratio *ratio,
                                      const struct figure *const pair[2])
{
    if (pair[1]->source == SOURCE_PERF &&
        !hwt_counts_all_accesses(ratio->denominator, deriver->derivation->cpu))
        return "on this CPU its divisor counts only some of the accesses; `hwtally list cache` says which";
    if (!count_the_same_code(pair[0], pair[1]))
        return "one of its events is counted in user mode only, and the other is not";
    return nullptr;
}

static bool is_name_taken(const struct deriver *deriver, const char *name)
{
    for (size_t i = 0; i < deriver->metrics.count; i++)
        if (strcmp(deriver->metrics.items[i].name, name) == 0)
            return true;
    return hwt_find_metric(deriver->derivation->asked, name) != nullptr;
}

/* The figures of a result that a ratio could use: those of built-in events that have a value. */
struct ratio_inputs {
    const struct figure *items[MOST_RATIO_INPUTS];
    size_t count;
};

/* Its name has the numerator's modifiers, which tell ipc:u from ipc:k. */
static void add_unasked_ratio(struct deriver *deriver, const struct ratio *ratio,
                              const struct figure *numerator, const struct ratio_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct figure *const pair[] = {numerator, inputs->items[i]};
        if (!hwt_is_builtin(pair[1]->quantity, ratio->denominator) ||
            why_ratio_misleads(deriver, ratio, pair))
            continue;

        struct figure metric = labelled(ratio->name, ratio->unit, ratio->quantity);
        const char *suffix = hwt_builtin_suffix(numerator->name);
        if (*suffix)
            metric.name = hwt_pool_text(deriver->pool, "%s%s", ratio->name, suffix);
        if (is_name_taken(deriver, metric.name))
            return;

        evaluate(deriver, &metric, hwt_ratio_formula(ratio), pair, LENGTH(pair));
        if (hwt_has_value(&metric)) {
            add_metric(deriver, &metric);
            return;
        }
    }
}

static void add_unasked_ratios(struct deriver *deriver)
{
    const struct result *result = deriver->result;
    struct ratio_inputs inputs;
    inputs.count = 0;
    for (size_t i = 0; i <= result->figure_count && inputs.count < MOST_RATIO_INPUTS; i++) {
        const struct figure *figure = hwt_figure_at(result, i);
        if (hwt_has_value(figure) && figure->quantity.builtin)
            inputs.items[inputs.count++] = figure;
    }

    for (const struct ratio *ratio = hwt_ratios; ratio < hwt_ratios + RATIO_COUNT; ratio++)
        for (size_t i = 0; i < inputs.count && deriver->metrics.count < MOST_UNASKED_METRICS; i++)
            if (hwt_is_builtin(inputs.items[i]->quantity, ratio->numerator))
                add_unasked_ratio(deriver, ratio, inputs.items[i], &inputs);
}

static void add_throughput(struct deriver *deriver, const char *name, const char *unit, double amount)
{
    if (amount <= 0 || is_name_taken(deriver, name))
        return;

    const struct figure in_a_second = {
        .status = HWTALLY_COUNTED, .coverage = 1, .value = (long double)amount * NS_PER_SECOND};
    const struct figure *const pair[] = {&in_a_second, &deriver->result->duration};
    struct figure metric =
        labelled(name, unit, (struct quantity){.dimension = DIMENSION_RATE, .traits = TRAIT_MORE_IS_BETTER});

    evaluate(deriver, &metric, &hwt_quotient, pair, LENGTH(pair));
    if (hwt_has_value(&metric))
        add_metric(deriver, &metric);
}

/* A benchmark's figures are for one iteration, which is what its reader wants. */
static void add_per_amount(struct deriver *deriver, const char *unit, double amount)
{
    const struct result *result = deriver->result;
    const struct figure divisor = {.status = HWTALLY_COUNTED, .coverage = 1, .value = amount};

    for (size_t i = 0; amount > 0 && result->kind == RESULT_REGION && i <= result->figure_count; i++) {
        const struct figure *const pair[] = {hwt_figure_at(result, i), &divisor};
        if (!hwt_has_value(pair[0]) || deriver->metrics.count >= MOST_UNASKED_METRICS)
            continue;
        const char *name = hwt_pool_text(deriver->pool, "%s-per-%s", pair[0]->name, unit);
        if (is_name_taken(deriver, name))
            continue;

        struct quantity quantity = {.dimension = pair[0]->quantity.dimension, .traits = TRAIT_IS_PER_AMOUNT};
        struct figure metric = labelled(name, pair[0]->unit, quantity);
        evaluate(deriver, &metric, &hwt_quotient, pair, LENGTH(pair));
        if (hwt_has_value(&metric))
            add_metric(deriver, &metric);
    }
}

const struct figure *hwt_figure_for_input(const struct result *result, const struct formula_input *input)
{
    if (input->kind == INPUT_WALL_TIME)
        return &result->duration;

    for (size_t i = 0; i < result->figure_count; i++)
        if (hwt_input_names(input, result->figures[i].name, result->figures[i].quantity))
            return &result->figures[i];
    return nullptr;
}

static void refuse(struct figure *metric, const char *reason)
{
    metric->status = HWTALLY_UNAVAILABLE;
    metric->reason = reason;
}

static void finish_share(struct figure *share, bool inputs_have_values)
{
    /* Counts from different moments, or a formula's approximations, can put it a little outside. */
    if (share->value < 0)
        share->value = 0;
    if (share->value > 100)
        share->value = 100;

    if (hwt_has_value(share) || !inputs_have_values)
        return;

    share->reason = "its events counted nothing; a hypervisor may be filtering them";
    if (share->metric->core_type)
        share->reason = "its events counted nothing, as when the code never runs on that core type";
}

/* nullptr if the result has no such thing. `number` is room for an input that is no figure of the result's. A
 * benchmark's own counter may be called items or bytes, and then comes first. */
static const struct figure *bind_input(const struct result *result, const struct formula_input *input,
                                       struct figure *number)
{
    const struct figure *figure = input->kind == INPUT_CALLS ? nullptr : hwt_figure_for_input(result, input);
    if (figure || input->kind == INPUT_EVENT || input->kind == INPUT_WALL_TIME)
        return figure;

    *number = labelled(input->name, "", (struct quantity){});
    if (input->kind == INPUT_CALLS) {
        /* A command's or a benchmark's figures are those of one call already. */
        number->value = hwt_is_per_call(result) ? 1 : result->calls;
        return number;
    }

    number->value = input->kind == INPUT_ITEMS ? result->items : result->bytes;
    return number->value > 0 ? number : nullptr;
}

static void evaluate_asked(struct deriver *deriver, struct figure *figure, const struct metric *metric)
{
    const struct result *result = deriver->result;
    struct figure numbers[INPUT_BYTES + 1];
    const struct formula *formula = &metric->formula;
    const struct figure *inputs[FORMULA_MAX_INPUTS] = {};
    bool inputs_have_values = true;
    for (size_t i = 0; i < formula->input_count; i++) {
        const struct formula_input *input = &formula->inputs[i];
        inputs[i] = bind_input(result, input, &numbers[input->kind]);
        if (!inputs[i] || (inputs[i] == &result->duration && !hwt_has_value(inputs[i]))) {
            refuse(figure, hwt_pool_text(deriver->pool, "%s was not measured", input->name));
            return;
        }
        inputs_have_values &= hwt_has_value(inputs[i]);
    }

    evaluate(deriver, figure, formula, inputs, formula->input_count);
    if (metric->is_share)
        finish_share(figure, inputs_have_values);

    const char *fault = nullptr;
    if (metric->ratio && hwt_has_value(figure) && inputs[0] && inputs[1])
        fault = why_ratio_misleads(deriver, metric->ratio, inputs);
    if (fault)
        refuse(figure, fault);
}

struct metrics hwt_derive_metrics(struct pool *pool, const struct result *result,
                                  const struct derivation *derivation)
{
    struct deriver deriver = {.pool = pool, .result = result, .derivation = derivation};
    add_unasked_ratios(&deriver);
    add_throughput(&deriver, "items-per-second", "items/s", result->items);
    add_throughput(&deriver, "bytes-per-second", "B/s", result->bytes);
    add_per_amount(&deriver, "item", result->items);
    add_per_amount(&deriver, "byte", result->bytes);

    for (size_t i = 0; i < derivation->asked->count; i++) {
        const struct metric *metric = &derivation->asked->items[i];
        struct figure figure = labelled(metric->name, metric->unit, metric->quantity);
        figure.metric = metric;

        if (metric->obstacle)
            refuse(&figure, metric->obstacle);
        else
            evaluate_asked(&deriver, &figure, metric);
        add_metric(&deriver, &figure);
    }
    return deriver.metrics;
}

struct metrics hwt_metrics_of(struct pool *pool, const struct document *document, const struct result *result)
{
    struct derivation derivation = {.asked = &document->metrics,
                                    .cpu = document->machines[result->machine].cpu};
    return hwt_derive_metrics(pool, result, &derivation);
}

bool hwt_per_second(const struct result *result, const struct figure *figure, double *rate)
{
    if (!hwt_has_value(figure) || !hwt_has_value(&result->duration) || result->duration.value <= 0 ||
        hwt_is_peak(figure) || figure->source == SOURCE_PROGRAM)
        return false;

    *rate = (double)(figure->value * NS_PER_SECOND / result->duration.value);
    return true;
}
