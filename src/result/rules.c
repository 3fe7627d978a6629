/* Matches figures against the names that --judge gave. */
#include "result/rules.h"

#include "event/builtin.h"
#include "event/length.h"

/* Takes the next name off a list of those to be judged, and leaves `*rest` nullptr after the last. */
static const char *next_name(struct pool *pool, const char **rest)
{
    const char *start = *rest + strspn(*rest, BLANKS);
    size_t length = hwt_event_length(start);
    length += strcspn(start + length, ",");

    *rest = start[length] ? start + length + 1 : nullptr;
    return hwt_trimmed(pool, start, length);
}

bool hwt_is_judged(struct pool *pool, const struct figure *figure, const struct rules *rules)
{
    if (!rules->judged)
        return figure->quantity.role != ROLE_NONE;

    for (const char *rest = rules->judged; rest;)
        if (hwt_name_selects(next_name(pool, &rest), figure->name))
            return true;
    return false;
}

static bool has_value_named(const struct result *result, const char *name)
{
    for (size_t i = 0; i <= result->figure_count; i++) {
        const struct figure *figure = hwt_figure_at(result, i);
        if (hwt_has_value(figure) && hwt_name_selects(name, figure->name))
            return true;
    }
    return false;
}

/* Only a region has percentiles, and a file of regions usually has a command or a session too. */
static bool is_for_another_kind(const struct result *result, const char *name)
{
    return result->kind != RESULT_REGION && (hwt_word_index(name, hwt_percentile_names, PERCENTILES) >= 0 ||
                                             hwt_word_index(name, hwt_percentile_keys, PERCENTILES) >= 0);
}

bool hwt_judges_only_other_kinds(struct pool *pool, const struct result *result, const struct rules *rules)
{
    for (const char *rest = rules->judged; rest;)
        if (!is_for_another_kind(result, next_name(pool, &rest)))
            return false;
    return rules->judged != nullptr;
}

const char *hwt_judged_but_missing(struct pool *pool, const struct result *result, const struct rules *rules)
{
    for (const char *rest = rules->judged; rest;) {
        const char *name = next_name(pool, &rest);
        if (!has_value_named(result, name) && !is_for_another_kind(result, name))
            return name;
    }
    return nullptr;
}
