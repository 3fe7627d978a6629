#include "region/settings.h"

#include "region/budget.h"
#include "sys/process.h"
#include "sys/storage.h"

#include <stdlib.h>

/* "PID:PATTERN" of the process that took HWTALLY_OUTPUT first. Children inherit it along with that variable.
 */
#define OWNER_VARIABLE "HWTALLY_OUTPUT_OWNER"

static struct settings {
    struct pool pool;
    const char *events;
    const char *pattern;
    const char *directory; /* the working directory when the pattern was given, with its last slash */
    writer *write;
    int owner;
    unsigned reports;
} settings;

static void take_pattern(struct settings *taker, const char *pattern)
{
    taker->pattern = hwt_trimmed(&taker->pool, pattern, strlen(pattern));
    taker->directory = *taker->pattern == '/' ? "" : hwt_sys_absolute_path(&taker->pool, "");
    taker->owner = hwt_sys_process_id();
}

bool hwt_settings_from_environment(void)
{
    const char *pattern = hwt_sys_environment("HWTALLY_OUTPUT");
    if (!pattern)
        return false;
    take_pattern(&settings, pattern);
    const char *claim = hwt_sys_environment(OWNER_VARIABLE);
    const char *claimed = claim ? strchr(claim, ':') : NULL;
    if (claimed && strcmp(claimed + 1, pattern) == 0)
        settings.owner = (int)strtol(claim, NULL, 10);
    else
        hwt_sys_set_environment(OWNER_VARIABLE,
                                hwt_pool_text(&settings.pool, "%d:%s", settings.owner, pattern));
    return true;
}

static const char *path_of(struct pool *pool, const struct settings *chosen)
{
    if (!chosen->pattern || strcmp(chosen->pattern, "-") == 0)
        return NULL;
    return hwt_pool_text(pool, "%s%s", chosen->directory, hwt_expand_path(pool, chosen->pattern));
}

static int check_events(const char *events, hwtally_error *error)
{
    struct event_list list = {0};
    int result = hwt_parse_events(&list, events, error);
    hwt_pool_free(&list.pool);
    return result;
}

int hwt_settings_change(const hwtally_session_options *options, hwtally_error *error)
{
    struct settings fresh = {0};
    int result = options->events ? check_events(options->events, error) : 0;
    if (result == 0 && options->format)
        result = hwt_choose_format(options->format, &fresh.write, error);
    fresh.events = hwt_pool_copy(&fresh.pool, options->events);
    const char *pattern = options->output ? options->output : hwt_sys_environment("HWTALLY_OUTPUT");
    if (pattern)
        take_pattern(&fresh, pattern);
    if (pattern && !options->output && settings.pattern)
        fresh.owner = settings.owner;
    if (result == 0)
        result = hwt_output_check(&(struct output){.path = path_of(&fresh.pool, &fresh)}, error);
    if (result == 0 && fresh.pool.failed)
        result = OUT_OF_MEMORY(error);
    hwt_pool_free(result == 0 ? &settings.pool : &fresh.pool);
    if (result == 0)
        settings = fresh;
    return result;
}

bool hwt_settings_name_an_output(void)
{
    return settings.pattern != NULL;
}

const char *hwt_settle_events(struct recording *recording, bool for_session)
{
    const struct ledger_head *head = hwt_ledger_head(&recording->ledger);
    const char *for_regions = settings.events;
    const char *for_total = settings.events;
    if (!for_regions && recording->ledger.guest) {
        for_regions = hwt_ledger_text(&recording->ledger, head->region_events);
        for_total = hwt_ledger_text(&recording->ledger, head->session_events);
    }
    if (!for_regions)
        for_regions = for_total = hwt_sys_environment("HWTALLY_EVENTS");
    if (!for_regions && for_session && recording->region_events)
        for_total = hwt_budget_remainder(recording->region_events, NULL);
    else if (!for_regions && for_session)
        hwt_budget_split(&for_total, &for_regions);
    if (!recording->region_events)
        recording->region_events = hwt_pool_copy(&recording->pool, for_regions ? for_regions : "@default");
    return for_total;
}

/* "report.json" becomes "report.TAG.json", which keeps its format. */
static const char *tagged(struct pool *pool, const char *path, unsigned tag)
{
    const char *dot = strrchr(path, '.');
    if (!dot || strchr(dot, '/') || dot == path || dot[-1] == '/')
        dot = path + strlen(path);
    return hwt_pool_text(pool, "%.*s.%u%s", (int)(dot - path), path, tag, dot);
}

struct output hwt_settings_next_output(struct pool *pool)
{
    struct output output = {path_of(pool, &settings), settings.write, stderr};
    if (!output.path || hwt_sys_is_written_in_place(output.path))
        return output;
    output.write = hwt_output_writer(&output);
    if (settings.owner != hwt_sys_process_id() && !strstr(settings.pattern, "%p"))
        output.path = tagged(pool, output.path, (unsigned)hwt_sys_process_id());
    if (++settings.reports > 1)
        output.path = tagged(pool, output.path, settings.reports);
    return output;
}
