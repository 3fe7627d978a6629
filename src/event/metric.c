/* The grammar of a list of metrics, and the rules for their names. */
#include "event/metric.h"

const char *const hwt_topdown_names[] = {"topdown", "topdown2"};

const struct metric *hwt_find_metric(const struct metric_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (hwt_same_word(list->items[i].name, name))
            return &list->items[i];
    return nullptr;
}

bool hwt_has_shares(const struct metric_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].is_share)
            return true;
    return false;
}

struct metric hwt_share_named(const char *name, bool more_is_better)
{
    return (struct metric){
        .name = name,
        .unit = "%",
        .quantity = {.dimension = DIMENSION_PERCENT, .traits = more_is_better ? TRAIT_MORE_IS_BETTER : 0},
        .is_share = true};
}

/* Blanks, brackets that change nothing, and the spelling of events make no difference. */
static bool is_same_formula(const struct formula *one, const struct formula *other)
{
    if (one->step_count != other->step_count || one->input_count != other->input_count)
        return false;

    for (size_t i = 0; i < one->input_count; i++)
        if (!hwt_same_event_name(one->inputs[i].name, other->inputs[i].name))
            return false;
    for (size_t i = 0; i < one->step_count; i++) {
        const struct formula_step *step = &one->steps[i];
        const struct formula_step *others = &other->steps[i];
        if (step->what != others->what || step->input != others->input || step->number != others->number)
            return false;
    }
    return true;
}

int hwt_add_metric(struct pool *pool, struct metric_list *list, const struct metric *metric,
                   hwtally_error *error)
{
    struct metric copy = *metric;
    copy.name = hwt_pool_copy(pool, metric->name);
    copy.obstacle = hwt_pool_copy(pool, metric->obstacle);
    copy.parent = hwt_pool_copy(pool, metric->parent);
    copy.core_type = hwt_pool_copy(pool, metric->core_type);
    if (metric->formula.text) {
        const char *text = hwt_pool_copy(pool, metric->formula.text);
        int result = hwt_parse_formula(pool, metric->name, text, &copy.formula, error);
        if (result < 0)
            return result;
    }

    const struct metric *earlier = hwt_find_metric(list, metric->name);
    if (earlier && is_same_formula(&earlier->formula, &copy.formula))
        return 0;
    if (earlier)
        return FAIL(error, EEXIST, "the metric '%.64s' is given two different formulas", metric->name);
    if (list->count == METRIC_LIST_MAX_METRICS)
        return FAIL(error, E2BIG, "there are more than %d metrics", METRIC_LIST_MAX_METRICS);

    struct metric *added = POOL_APPEND(pool, list->items, list->count);
    if (!added)
        return OUT_OF_MEMORY(error);
    *added = copy;
    return 0;
}

const char *hwt_merge_metrics(struct pool *pool, struct metric_list *list, const struct metric_list *more)
{
    const char *conflict = nullptr;
    for (size_t i = 0; i < more->count; i++)
        if (hwt_add_metric(pool, list, &more->items[i], nullptr) == -EEXIST)
            conflict = more->items[i].name;
    return conflict;
}

static struct metric metric_of_ratio(struct pool *pool, const struct ratio *ratio)
{
    return (struct metric){.name = ratio->name,
                           .unit = ratio->unit,
                           .quantity = ratio->quantity,
                           .formula.text = hwt_ratio_formula_text(pool, ratio),
                           .ratio = ratio};
}

static int reject_unknown_name(const char *name, hwtally_error *error)
{
    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < TOPDOWN_LEVELS; i++)
        hwt_nearest_offer(&nearest, hwt_topdown_names[i]);
    for (size_t i = 0; i < RATIO_COUNT; i++)
        hwt_nearest_offer(&nearest, hwt_ratios[i].name);

    return FAIL(error, ENOENT,
                "unknown metric '%.100s'; did you mean '%s'? (one of your own is NAME=FORMULA)", name,
                nearest.best);
}

static int add_built_in(struct pool *pool, struct metric_list *list, const char *name, hwtally_error *error)
{
    int level = hwt_word_index(name, hwt_topdown_names, TOPDOWN_LEVELS);
    if (level >= (int)list->topdown_levels)
        list->topdown_levels = (unsigned)level + 1;
    if (level >= 0)
        return 0;

    const struct ratio *ratio = hwt_find_ratio(name);
    if (!ratio)
        return reject_unknown_name(name, error);
    struct metric metric = metric_of_ratio(pool, ratio);
    return hwt_add_metric(pool, list, &metric, error);
}

/* A verdict finds what to judge by name, so a metric's must be nothing else's. */
static int check_name(const char *name, hwtally_error *error)
{
    static const char *const taken[] = {DURATION_NAME, CALLS_NAME};
    if (!hwt_made_of(name, NAME_CHARACTERS) || strlen(name) > METRIC_NAME_MAX_BYTES)
        return FAIL(error, EINVAL, "'%.100s' cannot name a metric; use up to %d letters, digits and \"-_.\"",
                    name, METRIC_NAME_MAX_BYTES);

    struct builtin builtin;
    if (hwt_find_builtin(name, &builtin) || hwt_word_index(name, taken, LENGTH(taken)) >= 0 ||
        hwt_word_index(name, hwt_topdown_names, TOPDOWN_LEVELS) >= 0)
        return FAIL(error, EEXIST, "'%s' cannot name a metric, since it has another meaning", name);
    return 0;
}

/* Someone who writes ipc=instructions / cycles means the built-in one, of which more is better. */
static bool spells_out_built_in(struct pool *pool, const char *name, const char *formula)
{
    const struct ratio *ratio = hwt_find_ratio(name);
    struct formula own;
    struct formula built_in;
    return ratio && hwt_parse_formula(pool, name, formula, &own, nullptr) == 0 &&
           hwt_parse_formula(pool, name, hwt_ratio_formula_text(pool, ratio), &built_in, nullptr) == 0 &&
           is_same_formula(&own, &built_in);
}

int hwt_add_formula(struct pool *pool, struct metric_list *list, const char *name, const char *formula,
                    hwtally_error *error)
{
    if (spells_out_built_in(pool, name, formula))
        return add_built_in(pool, list, name, error);

    struct metric metric = {
        .name = name, .unit = "", .quantity.dimension = DIMENSION_OTHER, .formula.text = formula};
    return hwt_add_metric(pool, list, &metric, error);
}

int hwt_add_named_metric(struct pool *pool, struct metric_list *list, const char *name, const char *formula,
                         hwtally_error *error)
{
    if (!formula)
        return add_built_in(pool, list, name, error);

    int result = check_name(name, error);
    if (result < 0)
        return result;
    return hwt_add_formula(pool, list, name, formula, error);
}

bool hwt_next_metric_item(struct pool *pool, const char **rest, const char **name, const char **formula)
{
    const char *item = *rest + strspn(*rest, BLANKS ",;");
    size_t length = hwt_formula_length(item);
    *rest = item + length;

    /* An '=' after a slash belongs to a PMU's terms. */
    size_t name_length = 0;
    while (name_length < length && !strchr("=/", item[name_length]))
        name_length++;
    *formula = nullptr;
    if (name_length < length && item[name_length] == '=')
        *formula = hwt_trimmed(pool, item + name_length + 1, length - name_length - 1);
    *name = hwt_trimmed(pool, item, *formula ? name_length : length);
    return length > 0;
}

int hwt_parse_metrics(struct pool *pool, struct metric_list *list, const char *text, hwtally_error *error)
{
    if (strnlen(text, METRIC_LIST_MAX_BYTES + 1) > METRIC_LIST_MAX_BYTES)
        return FAIL(error, E2BIG, "the list of metrics is longer than %d bytes", METRIC_LIST_MAX_BYTES);
    if (hwt_after(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);

    const char *name = nullptr;
    const char *formula = nullptr;
    int result = 0;
    while (result == 0 && hwt_next_metric_item(pool, &text, &name, &formula) && !pool->failed)
        result = hwt_add_named_metric(pool, list, name, formula, error);

    if (pool->failed)
        return OUT_OF_MEMORY(error);
    return result;
}
