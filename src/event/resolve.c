/* The order in which the sources of names are asked, and what is said when none knows a name. */
#include "event/resolve.h"

#include "event/builtin.h"
#include "event/modifiers.h"
#include "event/name_source.h"
#include "event/pmu.h"
#include "event/presets.h"
#include "event/vendor.h"

/* Where modifiers would be: after a PMU's closing slash, or from the last colon on. nullptr if nowhere. */
static const char *find_suffix(const char *text)
{
    const char *slash = strrchr(text, '/');
    bool is_breakpoint = hwt_after(text, "mem:") != nullptr;

    if (slash && !is_breakpoint)
        return slash + 1;
    return strrchr(text, ':');
}

/* A suffix that is not made of modifiers stays in the name, as the second half of a tracepoint's does. */
static void split_modifiers(struct request *request)
{
    const char *text = request->text;
    request->name = text;
    request->suffix = "";

    const char *suffix = find_suffix(text);
    if (!suffix)
        return;
    const char *letters = *suffix == ':' ? suffix + 1 : suffix;
    if (!hwt_parse_modifiers(letters, &request->modifiers))
        return;

    request->name = hwt_pool_slice(&request->list->pool, text, (size_t)(suffix - text));
    request->suffix = suffix;
}

static void offer_as_correction(void *nearest, const char *name, [[maybe_unused]] enum event_kind kind,
                                [[maybe_unused]] const char *description)
{
    hwt_nearest_offer(nearest, name);
}

void hwt_for_each_event(struct event_list *list, const struct event_callback *callback)
{
    hwt_walk_builtin(list, callback);
    hwt_walk_defined(callback);
    hwt_walk_pmu_aliases(list, callback);
    hwt_walk_vendor(callback);
    hwt_walk_tracepoints(list, callback);
}

static int resolve_unknown_vendor_name(const struct request *request)
{
    if (!hwt_vendor_names_available())
        return hwt_add_unavailable(request, KIND_VENDOR, OBSTACLE_NO_LIBPFM);
    if (!hwt_vendor_knows_cpu() && hwt_has_core_pmu(request->list))
        return hwt_add_unavailable(request, KIND_VENDOR, OBSTACLE_LIBPFM_LACKS_CPU);

    const char *similar = hwt_similar_vendor_names(&request->list->pool, request->name);
    if (!similar)
        return NOT_MINE;
    return FAIL(
        request->error, ENOENT,
        "unknown event '%.100s'; the nearest of this CPU's are %s (`hwtally list vendor` has them all)",
        request->text, similar);
}

/* For a name that no source knows. It is an error, unless the source that might know it is not available. */
static int resolve_unknown(const struct request *request)
{
    /* Valid modifiers have been split off, so whatever still follows a known name is not one. */
    struct builtin builtin;
    bool is_preset_with_suffix = *request->name == '@' && strchr(request->name, ':');
    if (hwt_find_builtin(request->name, &builtin) || is_preset_with_suffix)
        return FAIL(request->error, EINVAL, "'%.200s' has an unknown modifier; the modifiers are %s",
                    request->text, hwt_modifier_letters);
    if (hwt_tracepoint_uncheckable(request))
        return hwt_add_unavailable(request, KIND_TRACEPOINT, request->list->tracefs_obstacle);

    struct nearest nearest = {.word = request->name};
    for (size_t i = 0; i < PRESET_COUNT; i++)
        hwt_nearest_offer(&nearest, hwt_presets[i].name);
    hwt_for_each_event(request->list, &(struct event_callback){offer_as_correction, &nearest});
    hwt_offer_other_spellings(&nearest);

    /* Vendors write INST_RETIRED.ANY; a name that is nearly one of ours is more likely a typo. */
    bool may_be_vendors = hwt_made_of(request->name, VENDOR_NAME_CHARACTERS) && strpbrk(request->name, "_.");
    if (may_be_vendors && nearest.distance > MOST_EDITS_IN_A_TYPO) {
        int result = resolve_unknown_vendor_name(request);
        if (result != NOT_MINE)
            return result;
    }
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
    return resolve_unknown(request);
}

int hwt_resolve(struct event_list *list, const char *text, hwtally_error *error)
{
    struct request request = {.list = list, .error = error, .text = text};
    split_modifiers(&request);

    const char *members = hwt_preset_events(&list->pool, request.name);
    if (!members)
        return resolve_one(&request);

    /* Each of a preset's events gets the preset's modifiers. */
    int result = 0;
    while (members && result == 0) {
        request.name = hwt_next_field(&list->pool, &members, ',');
        request.text = hwt_pool_text(&list->pool, "%s%s", request.name, request.suffix);
        result = resolve_one(&request);
    }
    return result;
}
