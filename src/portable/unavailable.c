/* The counting and region API for systems other than Linux, so that a portable program needs no #ifdef. Sets
 * open, refuse calls that come in the wrong order as on Linux, and report every event as unavailable. Event
 * names are not checked. */
#define HWTALLY_DEFINES_CALLS_
#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "event/length.h"
#include "event/presets.h"

#include <math.h>

static const char reason[] = "not Linux";

struct hwtally_counters {
    struct pool pool;
    const char **names;
    size_t size;
    bool running;     /* started, and neither paused nor stopped since */
    bool switched_on; /* started, and not stopped since */
};

static void add_name(hwtally_counters *set, const char *name)
{
    const char **added = POOL_APPEND(&set->pool, set->names, set->size);
    if (added)
        *added = name;
}

/* A preset adds each of its members, with the modifiers that follow the preset's name. */
static void add_event(hwtally_counters *set, const char *text)
{
    const char *name = text;
    const char *modifiers = strchr(text, ':');
    if (modifiers)
        name = hwt_pool_slice(&set->pool, text, (size_t)(modifiers - text));
    else
        modifiers = "";

    const char *members = hwt_preset_events(&set->pool, name);
    if (!members) {
        add_name(set, text);
        return;
    }

    while (members) {
        const char *member = hwt_next_field(&set->pool, &members, ',');
        add_name(set, hwt_pool_text(&set->pool, "%s%s", member, modifiers));
    }
}

static void add_events(hwtally_counters *set, const char *rest)
{
    while (*rest) {
        size_t length = hwt_event_length(rest);
        const char *text = hwt_trimmed(&set->pool, rest, length);
        /* Text that starts with a colon is no event, but the modifiers after a group's closing brace. */
        if (*text && *text != ':')
            add_event(set, text);

        rest += length;
        if (*rest)
            rest++;
    }
}

/* The set lives in its own pool. nullptr if memory runs out. */
static hwtally_counters *new_set(const char *events)
{
    struct pool pool = {};
    hwtally_counters *set = POOL_ARRAY(&pool, hwtally_counters, 1);
    if (!set)
        return nullptr;
    set->pool = pool;

    add_events(set, events);
    if (set->pool.failed) {
        hwtally_close(set);
        return nullptr;
    }
    return set;
}

hwtally_counters *hwtally_open_with(const char *events, const hwtally_options *options, hwtally_error *error)
{
    hwtally_options chosen;
    if (hwt_copy_options(&chosen, sizeof chosen, options, error) < 0)
        return nullptr;

    hwtally_counters *set = new_set(events ? events : "@default");
    if (!set) {
        hwt_error_set(error, ENOMEM, "out of memory");
        return nullptr;
    }

    if (chosen.flags & HWTALLY_REQUIRE_ALL) {
        hwt_error_set(error, ENOTSUP, "unavailable: %s", reason);
        hwtally_close(set);
        return nullptr;
    }
    return set;
}

hwtally_counters *hwtally_open(const char *events, hwtally_scope, hwtally_error *error)
{
    return hwtally_open_with(events, nullptr, error);
}

int hwtally_start(hwtally_counters *counters)
{
    if (!counters)
        return -EINVAL;
    if (counters->running)
        return -EALREADY;

    counters->switched_on = true;
    counters->running = true;
    return 0;
}

int hwtally_pause(hwtally_counters *counters)
{
    if (!counters || !counters->running)
        return -EINVAL;

    counters->running = false;
    return 0;
}

int hwtally_stop(hwtally_counters *counters)
{
    if (!counters || !counters->switched_on)
        return -EINVAL;

    counters->switched_on = false;
    counters->running = false;
    return 0;
}

int hwtally_reset(hwtally_counters *counters)
{
    return counters ? 0 : -EINVAL;
}

int hwtally_close(hwtally_counters *counters)
{
    if (!counters)
        return -EINVAL;

    hwt_pool_free(&counters->pool);
    return 0;
}

int hwtally_subtract(const hwtally_counters *counters, const hwtally_value *after,
                     const hwtally_value *before, hwtally_value *difference, size_t capacity)
{
    if (!counters || !after || !before || !difference)
        return -EINVAL;
    if (capacity < counters->size)
        return -ERANGE;

    for (size_t i = 0; i < counters->size; i++)
        difference[i] =
            (hwtally_value){.count = HWTALLY_NO_COUNT, .value = NAN, .status = HWTALLY_UNAVAILABLE};
    return 0;
}

int hwtally_read(hwtally_counters *counters, hwtally_value *values, size_t capacity)
{
    return hwtally_subtract(counters, values, values, values, capacity);
}

int hwtally_size(const hwtally_counters *counters)
{
    return counters ? (int)counters->size : -EINVAL;
}

int hwtally_find(const hwtally_counters *counters, const char *name)
{
    if (!counters || !name)
        return -EINVAL;

    int index = hwt_word_index(name, counters->names, counters->size);
    return index < 0 ? -ENOENT : index;
}

int hwtally_describe(hwtally_counters *counters, size_t index, hwtally_description *description)
{
    if (!counters || !description || description->size < sizeof *description)
        return -EINVAL;
    if (index >= counters->size)
        return -ERANGE;

    *description = (hwtally_description){
        .size = sizeof *description,
        .name = counters->names[index],
        .kind = "",
        .description = "",
        .unit = "count",
        .mode = "all",
        .source = "perf",
        .reason = reason,
    };
    return 0;
}

int hwtally_print(hwtally_counters *counters, FILE *stream)
{
    if (!counters)
        return -EINVAL;
    if (!stream)
        stream = stderr;

    for (size_t i = 0; i < counters->size; i++)
        if (fprintf(stream, "%s  unavailable: %s\n", counters->names[i], reason) < 0)
            return -EIO;
    return 0;
}

int hwtally_print_as(hwtally_counters *counters, FILE *stream, const char *format)
{
    if (format && !hwt_same_word(format, "table"))
        return -ENOTSUP;
    return hwtally_print(counters, stream);
}

int hwtally_define(const char *name, [[maybe_unused]] uint32_t type, [[maybe_unused]] uint64_t config)
{
    return name ? 0 : -EINVAL;
}

int hwtally_define_metric_with(const char *name, [[maybe_unused]] const char *formula, hwtally_error *error)
{
    if (error)
        *error = (hwtally_error){};
    if (!name)
        return FAIL(error, EINVAL, "a metric needs a name");
    return 0;
}

int hwtally_define_metric(const char *name, const char *formula)
{
    return hwtally_define_metric_with(name, formula, nullptr);
}

int hwtally_list([[maybe_unused]] const char *pattern,
                 int (*callback)(const hwtally_description *event, void *context), void *)
{
    return callback ? 0 : -EINVAL;
}
