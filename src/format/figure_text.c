/* A figure's value with its unit, and with the mark of its status. */
#include "format/figure_text.h"

#include "format/page.h"

const char *hwt_value_text(struct pool *pool, const struct figure *figure, long double value)
{
    if (!hwt_has_value(figure))
        return "-";

    const char *text = hwt_quantity_text(pool, value, figure->quantity.dimension, figure->unit);
    if (figure->status == HWTALLY_PARTIAL)
        return hwt_pool_text(pool, ">=%s", text);
    if (figure->status == HWTALLY_ESTIMATED)
        return hwt_pool_text(pool, "~%s", text);
    return text;
}

/* A partial input can make a metric too large or too small, so it is marked as an estimate is. */
const char *hwt_metric_text(struct pool *pool, const struct figure *metric, bool with_unit)
{
    enum { LONGEST_UNIT_SHOWN = 4 }; /* "GHz" and "CPUs", but not "instructions per cycle" */
    double value = (double)metric->value;
    if (!hwt_has_value(metric))
        return "-";

    if (metric->quantity.traits & TRAIT_IS_PER_AMOUNT)
        return hwt_value_text(pool, metric, metric->value);
    if (metric->quantity.dimension == DIMENSION_RATE) {
        const char *unit = hwt_pool_slice(pool, metric->unit, strlen(metric->unit) - strlen("/s"));
        return hwt_rate_text(pool, value, unit);
    }

    bool inexact = metric->status == HWTALLY_PARTIAL || metric->status == HWTALLY_ESTIMATED;
    const char *mark = inexact ? "~" : "";
    if (metric->quantity.dimension == DIMENSION_PERCENT)
        return hwt_pool_text(pool, "%s%.2f%s", mark, value, metric->unit);

    /* The user's own may be of any size. */
    if (!*metric->unit)
        return hwt_pool_text(pool, "%s%s%s", mark, value < 0 ? "-" : "",
                             hwt_number_text(pool, value < 0 ? -value : value));
    if (with_unit && strlen(metric->unit) <= LONGEST_UNIT_SHOWN)
        return hwt_pool_text(pool, "%s%.2f %s", mark, value, metric->unit);
    return hwt_pool_text(pool, "%s%.2f", mark, value);
}

const char *hwt_figure_text(struct pool *pool, const struct figure *figure)
{
    if (!figure)
        return "-";
    if (figure->is_metric)
        return hwt_metric_text(pool, figure, true);
    return hwt_value_text(pool, figure, figure->value);
}
