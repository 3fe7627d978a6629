/* A benchmark's own counters become figures like any event's, so that they can be shown, saved and judged. */
#include "bench/remarks.h"

#include <stdio.h>

void hwt_set_remark(char remark[REMARK_SIZE], const char *message)
{
    if (!*remark)
        snprintf(remark, REMARK_SIZE, "%s", message && *message ? message : "it gave no reason");
}

void hwt_set_own_counter(struct remarks *remarks, const char *name, double per_iteration)
{
    if (!name || !*name || strlen(name) >= OWN_COUNTER_NAME_SIZE) {
        hwt_set_remark(remarks->failure, "a counter's name must have from 1 to 127 bytes");
        return;
    }

    size_t index = 0;
    while (index < remarks->counter_count && strcmp(remarks->counters[index].name, name) != 0)
        index++;
    if (index == MOST_OWN_COUNTERS) {
        hwt_set_remark(remarks->failure, "it has more than 32 counters");
        return;
    }

    if (index == remarks->counter_count)
        memcpy(remarks->counters[remarks->counter_count++].name, name, strlen(name) + 1);
    remarks->counters[index].per_iteration = per_iteration;
}

/* nullptr if an event has the name, or the pool fails. */
static struct figure *figure_of_counter(struct pool *pool, struct result *result, const char *name)
{
    for (size_t i = 0; i <= result->figure_count; i++) {
        struct figure *figure = hwt_figure_at(result, i);
        if (hwt_same_event_name(figure->name, name))
            return figure->source == SOURCE_PROGRAM && strcmp(figure->name, name) == 0 ? figure : nullptr;
    }

    struct figure *added = POOL_APPEND(pool, result->figures, result->figure_count);
    if (added)
        *added = hwt_own_counter_named(hwt_pool_label(pool, name));
    return added;
}

static void add_value(struct pool *pool, struct figure *figure, double value, uint32_t samples)
{
    bool is_usable = hwt_set_own_value(figure, value);
    for (uint32_t i = 0; i < samples && is_usable; i++) {
        hwt_add_sample(pool, &figure->samples, value);
        figure->parts++;
    }
}

int hwt_apply_remarks(const struct remarks *remarks, uint32_t samples, struct pool *pool,
                      struct result *result, hwtally_error *error)
{
    const char *name = hwt_result_name(result);
    if (*remarks->skipped) {
        *result = hwt_result_named(pool, RESULT_BENCHMARK, name);
        result->skipped = hwt_pool_copy(pool, remarks->skipped);
        return pool->failed ? OUT_OF_MEMORY(error) : 0;
    }

    result->items = remarks->items;
    result->bytes = remarks->bytes;
    for (size_t i = 0; i < remarks->counter_count && !pool->failed; i++) {
        const struct own_counter *counter = &remarks->counters[i];
        struct figure *figure = figure_of_counter(pool, result, counter->name);
        if (figure)
            add_value(pool, figure, counter->per_iteration, samples);
        else if (!pool->failed)
            return FAIL(error, EEXIST, "%.200s failed: its counter '%s' has the name of another figure", name,
                        counter->name);
    }
    return pool->failed ? OUT_OF_MEMORY(error) : 0;
}
