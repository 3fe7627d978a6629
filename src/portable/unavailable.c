/* The counting and region API for systems other than Linux, so that a portable program needs no #ifdef. Sets
 * open, keep the rules of order, and report every event as unavailable. Names are not checked. */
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
    bool running;
    bool switched_on;
};

static void add_name(hwtally_counters *set, const char *name)
{
    const char **added = POOL_APPEND(&set->pool, set->names, set->size);
    if (added)
        *added = name;
}

static void add_event(hwtally_counters *set, const char *text)
{
    const char *suffix = strchr(text, ':');
    const char *members = hwt_preset_events(
        &set->pool, suffix ? hwt_pool_slice(&set->pool, text, (size_t)(suffix - text)) : text);
    if (!members)
        add_name(set, text);
    while (members)
        add_name(set, hwt_pool_text(&set->pool, "%s%s", hwt_next_field(&set->pool, &members, ','),
                                    suffix ? suffix : ""));
}

static void add_events(hwtally_counters *set, const char *rest)
{
    while (*rest) {
        size_t length = hwt_event_length(rest);
        const char *text = hwt_trimmed(&set->pool, rest, length);
        /* What follows a group's closing brace is its modifiers. */
        if (*text && *text != ':')
            add_event(set, text);
        rest += length + (rest[length] != '\0');
    }
}

hwtally_counters *hwtally_open_with(const char *events, const hwtally_options *options, hwtally_error *error)
{
    hwtally_options chosen;
    if (hwt_copy_options(&chosen, sizeof chosen, options, error) < 0)
        return NULL;
    struct pool pool = {0};
    hwtally_counters *set = POOL_ARRAY(&pool, hwtally_counters, 1);
    if (set) {
        set->pool = pool;
        add_events(set, events ? events : "@default");
    }
    if (!set || set->pool.failed)
        hwt_error_set(error, ENOMEM, "out of memory");
    else if (chosen.flags & HWTALLY_REQUIRE_ALL)
        hwt_error_set(error, ENOTSUP, "unavailable: %s", reason);
    else
        return set;
    hwtally_close(set);
    return NULL;
}

hwtally_counters *hwtally_open(const char *events, hwtally_scope scope, hwtally_error *error)
{
    (void)scope;
    return hwtally_open_with(events, NULL, error);
}

int hwtally_start(hwtally_counters *counters)
{
    if (!counters || counters->running)
        return counters ? -EALREADY : -EINVAL;
    counters->running = counters->switched_on = true;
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
    counters->running = counters->switched_on = false;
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
        sizeof *description, counters->names[index], "", "", "count", "all", "perf", reason};
    return 0;
}

int hwtally_print(hwtally_counters *counters, FILE *stream)
{
    for (size_t i = 0; counters && i < counters->size; i++)
        if (fprintf(stream ? stream : stderr, "%s  unavailable: %s\n", counters->names[i], reason) < 0)
            return -EIO;
    return counters ? 0 : -EINVAL;
}

int hwtally_print_as(hwtally_counters *counters, FILE *stream, const char *format)
{
    return !format || hwt_same_word(format, "table") ? hwtally_print(counters, stream) : -ENOTSUP;
}

int hwtally_define(const char *name, uint32_t type, uint64_t config)
{
    (void)type;
    (void)config;
    return name ? 0 : -EINVAL;
}

int hwtally_list(const char *pattern, int (*visit)(const hwtally_description *event, void *context),
                 void *context)
{
    (void)pattern;
    (void)context;
    return visit ? 0 : -EINVAL;
}
