/* The order in which the sources of names are asked, and what is said when none knows a name. */
#include "event/resolve.h"

#include "event/builtin.h"
#include "event/modifiers.h"
#include "event/presets.h"

/* Modifiers follow the last colon, or a PMU's closing slash with or without a colon. */
static void split_modifiers(struct request *request)
{
    const char *text = request->text;
    const char *suffix = strrchr(text, ':');
    const char *slash = hwt_after(text, "mem:") ? NULL : strrchr(text, '/');
    if (slash)
        suffix = slash + 1;
    request->name = text;
    request->suffix = "";
    if (!suffix || !hwt_parse_modifiers(suffix + (*suffix == ':'), &request->modifiers))
        return;
    request->name = hwt_pool_slice(&request->list->pool, text, (size_t)(suffix - text));
    request->suffix = suffix;
}

static void offer(void *nearest, const char *name, enum event_kind kind, const char *description)
{
    (void)kind;
    (void)description;
    hwt_nearest_offer(nearest, name);
}

void hwt_for_each_event(struct event_list *list, const struct event_callback *callback)
{
    hwt_walk_builtin(callback);
    hwt_walk_defined(callback);
    hwt_walk_pmu_aliases(list, callback);
    hwt_walk_vendor(callback);
    hwt_walk_tracepoints(list, callback);
}

static int reject_unknown(const struct request *request)
{
    struct builtin builtin;
    if (hwt_find_builtin(request->name, &builtin) || (*request->name == '@' && strchr(request->name, ':')))
        return FAIL(request->error, EINVAL, "'%.200s' has an unknown modifier; the modifiers are %s",
                    request->text, hwt_modifier_letters);
    if (hwt_tracepoint_uncheckable(request))
        return hwt_add_obstructed(request, KIND_TRACEPOINT, request->list->tracefs_obstacle);

    struct nearest nearest = {.word = request->name};
    for (size_t i = 0; i < PRESET_COUNT; i++)
        hwt_nearest_offer(&nearest, hwt_presets[i].name);
    hwt_for_each_event(request->list, &(struct event_callback){offer, &nearest});

    /* Vendors write INST_RETIRED.ANY; a name that is nearly one of ours is more likely a slip. */
    bool may_be_vendors = hwt_made_of(request->name, NAME_CHARACTERS ":=") && strpbrk(request->name, "_.");
    if (may_be_vendors && nearest.distance > 2 && !hwt_vendor_names_available())
        return hwt_add_obstructed(request, KIND_VENDOR, OBSTACLE_NO_LIBPFM);
    return FAIL(request->error, ENOENT,
                "unknown event '%.200s'; did you mean '%s'? (`hwtally list` has them all)", request->text,
                nearest.best);
}

static int resolve_one(const struct request *request)
{
    static int (*const resolvers[])(const struct request *) = {
        hwt_resolve_builtin,   hwt_resolve_defined,   hwt_resolve_raw,        hwt_resolve_breakpoint,
        hwt_resolve_pmu_terms, hwt_resolve_pmu_alias, hwt_resolve_tracepoint, hwt_resolve_vendor,
    };
    for (size_t i = 0; i < LENGTH(resolvers); i++) {
        int result = resolvers[i](request);
        if (result != NOT_MINE)
            return result;
    }
    return reject_unknown(request);
}

int hwt_resolve(struct event_list *list, const char *text, hwtally_error *error)
{
    struct request request = {.list = list, .error = error, .text = text};
    split_modifiers(&request);
    const char *members = hwt_preset_events(&list->pool, request.name);
    if (!members)
        return resolve_one(&request);
    int result = 0;
    while (members && result == 0) {
        request.name = hwt_next_field(&list->pool, &members, ',');
        request.text = hwt_pool_text(&list->pool, "%s%s", request.name, request.suffix);
        result = resolve_one(&request);
    }
    return result;
}
