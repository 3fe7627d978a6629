/* The definitions are kept as one text, which each new one replaces with a longer one. */
#include "event/program_metrics.h"

#include "event/metric.h"
#include "sys/process.h"

#include <stdio.h>
#include <stdlib.h>

/* A reader may still have an older version, so none is ever freed. */
struct definitions {
    const struct definitions *older;
    char text[];
};

static const struct definitions *newest;

const char *hwt_program_metrics(struct pool *pool)
{
    const struct definitions *defined = LOAD_ACQUIRE(newest);
    const char *variable = hwt_sys_environment(METRICS_VARIABLE);
    if (!defined)
        return variable;
    if (!variable)
        return defined->text;

    const char *after_mark = hwt_after(variable, BYTE_ORDER_MARK);
    return hwt_pool_text(pool, "%s%s", defined->text, after_mark ? after_mark : variable);
}

/* Gives 1 if the metric would be a new one after those, 0 if it is there already, or a negative errno. */
static int check_definition(struct pool *pool, const char *earlier, const char *name, const char *formula,
                            hwtally_error *error)
{
    struct metric_list list = {};
    int result = hwt_parse_metrics(pool, &list, earlier, error);
    struct metric_list before = list;
    if (result == 0)
        result = hwt_add_named_metric(pool, &list, name, formula, error);
    if (result < 0)
        return result;
    return list.count > before.count || list.topdown_levels > before.topdown_levels;
}

/* Gives -EAGAIN if another thread defined a metric meanwhile. */
static int try_to_define(struct pool *pool, const char *name, const char *formula, hwtally_error *error)
{
    const struct definitions *older = LOAD_ACQUIRE(newest);
    const char *earlier = older ? older->text : "";
    int result = check_definition(pool, earlier, name, formula, error);
    if (result <= 0)
        return result;

    const char *text =
        hwt_pool_text(pool, "%s%s%s%s\n", earlier, name, formula ? "=" : "", formula ? formula : "");
    size_t size = strlen(text) + 1;
    if (size > METRIC_LIST_MAX_BYTES / 2)
        return FAIL(error, E2BIG, "the program's metrics take more than %d bytes", METRIC_LIST_MAX_BYTES / 2);
    struct definitions *fresh = pool->failed ? nullptr : malloc(sizeof *fresh + size);
    if (!fresh)
        return OUT_OF_MEMORY(error);

    fresh->older = older;
    memcpy(fresh->text, text, size);
    if (COMPARE_EXCHANGE(newest, older, fresh))
        return 0;
    free(fresh);
    return -EAGAIN;
}

int hwtally_define_metric_with(const char *name, const char *formula, hwtally_error *error)
{
    if (error)
        *error = (hwtally_error){};
    if (!name)
        return FAIL(error, EINVAL, "a metric needs a name");

    struct pool pool = {};
    if (formula)
        formula = hwt_trimmed(&pool, formula, strnlen(formula, METRIC_LIST_MAX_BYTES));

    int result = -EAGAIN;
    while (result == -EAGAIN)
        result = try_to_define(&pool, name, formula, error);
    hwt_pool_free(&pool);
    return result;
}

int hwtally_define_metric(const char *name, const char *formula)
{
    return hwtally_define_metric_with(name, formula, nullptr);
}
