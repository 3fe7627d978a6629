/* Takes the settings from the environment or from a session's options, and works out from them which events
 * to count and what each report is called. */
#include "region/settings.h"

#include "event/metric_events.h"
#include "event/program_metrics.h"
#include "event/topdown.h"
#include "region/budget.h"
#include "region/join.h"
#include "region/lock.h"
#include "region/open_counters.h"
#include "region/roster.h"
#include "sys/isolate.h"
#include "sys/process.h"

#define DEFAULT_EVENTS "@default"

static struct settings {
    struct pool pool;
    const char *events;
    const char *pattern;   /* of the output's path, with its %p and the like */
    const char *directory; /* the working directory when the pattern was given, with its last slash */
    const char *variable;  /* the pattern as HWTALLY_OUTPUT has it; nullptr if it came from elsewhere */
    bool belongs_to_stat;  /* the pattern is the output of `hwtally stat`, for use once that has gone */
    writer *write;
    struct run run;
    unsigned reports; /* how many have been given the plain name, or a number after it */
} settings;

static void take_pattern(struct settings *into, const char *pattern)
{
    into->pattern = hwt_trimmed(&into->pool, pattern, strlen(pattern));
    if (into->pattern[0] == '/')
        into->directory = "";
    else
        into->directory = hwt_sys_absolute_path(&into->pool, "");
}

static void take_environment(struct settings *into)
{
    const char *pattern = hwt_sys_environment(OUTPUT_VARIABLE);
    const char *stat_output = hwt_sys_environment(STAT_OUTPUT_VARIABLE);

    if (pattern) {
        take_pattern(into, pattern);
        into->variable = hwt_pool_copy(&into->pool, pattern);
        into->run = hwt_sys_find_run(OUTPUT_VARIABLE, pattern);
    } else if (stat_output && hwt_sys_environment(LEDGER_VARIABLE)) {
        const char *format = hwt_next_field(&into->pool, &stat_output, ':');
        if (!into->write)
            hwt_choose_format(format, &into->write, nullptr);
        take_pattern(into, stat_output ? stat_output : "-");
        into->belongs_to_stat = true;
    }
}

void hwt_settings_from_environment(void)
{
    take_environment(&settings);
}

/* nullptr for stderr. */
static const char *path_of(struct pool *pool, const struct settings *chosen, int pid)
{
    if (!chosen->pattern || strcmp(chosen->pattern, "-") == 0)
        return nullptr;
    return hwt_pool_text(pool, "%s%s", chosen->directory, hwt_expand_path(pool, chosen->pattern, pid));
}

static int check_events(const char *events, hwtally_error *error)
{
    struct event_list list = {};
    int result = hwt_parse_events(&list, events, error);
    hwt_pool_free(&list.pool);
    return result;
}

static int make_settings(const hwtally_session_options *options, struct settings *fresh, hwtally_error *error)
{
    int result = 0;
    if (options->events)
        result = check_events(options->events, error);
    if (result == 0 && options->format)
        result = hwt_choose_format(options->format, &fresh->write, error);
    if (result < 0)
        return result;

    fresh->events = hwt_pool_copy(&fresh->pool, options->events);
    if (options->output) {
        take_pattern(fresh, options->output);
        fresh->run = hwt_sys_find_run(nullptr, nullptr);
    } else {
        take_environment(fresh);
    }

    if (!fresh->belongs_to_stat) {
        struct output output = {.path = path_of(&fresh->pool, fresh, hwt_sys_process_id())};
        result = hwt_output_check(&output, error);
    }
    if (result == 0 && fresh->pool.failed)
        return OUT_OF_MEMORY(error);
    return result;
}

int hwt_settings_change(const hwtally_session_options *options, hwtally_error *error)
{
    struct settings fresh = {};
    int result = make_settings(options, &fresh, error);
    struct pool unused = fresh.pool;

    hwt_lock(RECORDING_LOCK);
    if (result == 0 && options->events && hwt_recording && hwt_recording->region_events)
        result = -EBUSY;
    if (result == 0) {
        unused = settings.pool;
        settings = fresh;
    }
    hwt_unlock(RECORDING_LOCK);

    hwt_pool_free(&unused);
    return result;
}

const char *hwt_settings_output_variable(void)
{
    return settings.variable;
}

bool hwt_settings_have_own_output(void)
{
    return settings.pattern && !settings.belongs_to_stat;
}

static void set_if_unset(ledger_offset *field, ledger_offset value)
{
    ledger_offset unset = 0;
    COMPARE_EXCHANGE(*field, unset, value);
}

void hwt_settings_announce_output(struct recording *recording)
{
    if (!hwt_settings_have_own_output() || !hwt_recording_is_owned_here(recording))
        return;

    STORE(recording->owner->has_output, true);
    if (!settings.variable || recording->ledger_is_private)
        return;

    struct ledger_head *head = hwt_ledger_head(&recording->ledger);
    if (!LOAD(head->output))
        set_if_unset(&head->output, hwt_ledger_add_text(&recording->ledger, settings.variable));
    set_if_unset(&head->output_owner, recording->program);
}

/* nullptr for the default. */
static const char *chosen_events(struct recording *recording, bool for_total)
{
    if (settings.events)
        return settings.events;

    const struct ledger_head *head = hwt_ledger_head(&recording->ledger);
    ledger_offset offset = for_total ? head->session_events : head->region_events;
    const char *from_stat = hwt_ledger_text(&recording->ledger, offset);
    if (from_stat)
        return from_stat;

    return hwt_sys_environment("HWTALLY_EVENTS");
}

/* The list with the events that the program's metrics need. The report finds a bad formula again by itself,
 * and is told here of a name that is no event. */
static const char *with_events_for_metrics(struct recording *recording, struct pool *pool, const char *events,
                                           enum event_choice choice)
{
    const char *text = hwt_program_metrics(pool);
    if (!text)
        return events;

    struct metric_list metrics = {};
    hwt_parse_metrics(pool, &metrics, text, nullptr);
    hwt_add_topdown(pool, &metrics, nullptr);

    /* If the list itself is at fault it stays as it was, and opening it says so. */
    hwtally_error error;
    const char *extended = events;
    if (hwt_add_events_for_metrics(pool, &metrics, choice, &extended, &error) < 0 && extended != events)
        hwt_recording_note(recording, "A metric has no value: ", &error);
    return extended;
}

/* All that with_events_for_metrics goes by, as one text. */
static const char *origin_of(struct pool *pool, const char *events)
{
    const char *metrics = hwt_program_metrics(pool);
    return hwt_pool_text(pool, "%s\n%s", events, metrics ? metrics : "");
}

static int parse_events(void *)
{
    struct pool pool = {};
    const char *chosen = chosen_events(hwt_recording, false);
    const char *metrics = hwt_program_metrics(&pool);

    if (chosen || metrics) {
        const char *base = chosen ? chosen : DEFAULT_EVENTS;
        const char *events =
            with_events_for_metrics(hwt_recording, &pool, base, chosen ? EVENTS_CHOSEN : EVENTS_BY_DEFAULT);
        if (!pool.failed)
            hwt_parse_events_ahead(hwt_recording, events, origin_of(&pool, base));
    }

    hwt_pool_free(&pool);
    return 0;
}

void hwt_settings_parse_events(void)
{
    if (hwt_recording && !LOAD(hwt_recording->region_events))
        hwt_sys_isolate(parse_events, nullptr, WITHOUT_MALLOC);
}

void hwt_settings_announce_metrics(struct recording *recording)
{
    struct pool pool = {};
    struct ledger *ledger = &recording->ledger;
    const char *metrics = hwt_program_metrics(&pool);
    if (metrics && !pool.failed && !hwt_ledger_holds_text(ledger, LOAD(recording->owner->metrics), metrics)) {
        ledger_offset offset = hwt_ledger_add_text(ledger, metrics);
        if (offset)
            STORE_RELEASE(recording->owner->metrics, offset);
    }
    hwt_pool_free(&pool);
}

/* A marker may be calling, which must not load libpfm4, so what was worked out ahead is used if it still
 * holds. */
static void set_region_events(struct recording *recording, const char *events, enum event_choice choice)
{
    struct pool pool = {};
    const struct parsed_events *parsed = recording->parsed;
    if (parsed && strcmp(parsed->origin, origin_of(&pool, events)) == 0)
        events = parsed->text;
    else
        events = with_events_for_metrics(recording, &pool, events, choice);

    STORE(recording->region_events, hwt_pool_copy(&recording->pool, events));
    hwt_pool_free(&pool);
    hwt_settings_announce_metrics(recording);
}

const char *hwt_settings_finalize_events(struct recording *recording, bool for_session)
{
    const char *for_regions = chosen_events(recording, false);
    const char *for_total = chosen_events(recording, true);
    enum event_choice choice = for_regions ? EVENTS_CHOSEN : EVENTS_BY_DEFAULT;

    /* With the default events, the total and the regions divide the hardware counters between them. */
    if (!for_regions && for_session) {
        if (recording->region_events)
            for_total = hwt_budget_remainder(recording->region_events, nullptr);
        else
            hwt_budget_split(&for_total, &for_regions);
    }

    if (!recording->region_events)
        set_region_events(recording, for_regions ? for_regions : DEFAULT_EVENTS, choice);
    if (!for_session)
        return nullptr;
    return with_events_for_metrics(recording, &recording->pool, for_total ? for_total : DEFAULT_EVENTS,
                                   choice);
}

static struct output output_for(struct pool *pool, int pid)
{
    struct output output = {.path = path_of(pool, &settings, pid), .write = settings.write, .stream = stderr};
    output.write = hwt_output_writer(&output);
    return output;
}

struct output hwt_settings_further_output(struct pool *pool, int pid)
{
    struct output output = output_for(pool, pid);
    output.clash.action = NUMBER_NEW;
    if (hwt_output_is_replaced(&output) && !strstr(settings.pattern, "%p"))
        output.path = hwt_numbered_path(pool, output.path, (unsigned)pid);
    return output;
}

/* The plain name is the one without a pid added. Of the programs that share an HWTALLY_OUTPUT, only the
 * process that had it first may use that. A program may always use its own output, and never stat's. */
static bool has_plain_name(struct recording *recording)
{
    struct ledger *ledger = &recording->ledger;
    const struct ledger_head *head = hwt_ledger_head(ledger);
    if (!settings.variable || !hwt_ledger_holds_text(ledger, LOAD(head->output), settings.variable))
        return !settings.belongs_to_stat;

    const struct ledger_process *first = hwt_roster_at(ledger, LOAD(head->output_owner));
    return first && hwt_same_process(first->identity, recording->owner->identity);
}

struct output hwt_settings_next_output(struct recording *recording, struct pool *pool)
{
    int pid = hwt_sys_process_id();
    if (!has_plain_name(recording))
        return hwt_settings_further_output(pool, pid);

    struct output output = output_for(pool, pid);
    output.clash = (struct clash_rule){MOVE_OLD_ASIDE, settings.run, pid};
    if (!hwt_output_is_replaced(&output))
        return output;

    settings.reports++;
    if (settings.reports > 1)
        output.path = hwt_numbered_path(pool, output.path, settings.reports);
    return output;
}
