/* Tracepoints: SUBSYSTEM:NAME, with globs, looked up in tracefs. */
#include "event/name_source.h"
#include "event/presets.h"
#include "sys/files.h"
#include "sys/perf.h"

#include <fnmatch.h>

#define GLOB_CHARACTERS "*?[]!"

static const char description[] = "kernel tracepoint";

static void try_tracefs(struct event_list *list, const char *mount)
{
    if (list->tracefs || !mount)
        return;

    const char *events = hwt_pool_text(&list->pool, "%s/events", mount);
    int descriptor = hwt_sys_open_directory(events);
    if (descriptor >= 0) {
        hwt_sys_close(descriptor);
        list->tracefs = events;
        list->tracefs_obstacle = OBSTACLE_NONE;
    } else if (descriptor == -EACCES || descriptor == -EPERM) {
        list->tracefs_obstacle = OBSTACLE_TRACEFS_UNREADABLE;
    }
}

/* The "events" directory of tracefs, which is looked for once. If nullptr, `tracefs_obstacle` says why. */
static const char *find_tracefs(struct event_list *list)
{
    if (list->tracefs_known)
        return list->tracefs;
    list->tracefs_known = true;
    list->tracefs_obstacle = OBSTACLE_TRACEFS_UNMOUNTED;

    try_tracefs(list, "/sys/kernel/tracing");
    try_tracefs(list, "/sys/kernel/debug/tracing");
    if (!list->tracefs)
        try_tracefs(list, hwt_sys_find_mount(&list->pool, "tracefs", nullptr));
    return list->tracefs;
}

/* Two names or globs with one colon between them, and no dot. */
static bool has_tracepoint_form(const char *name)
{
    const char *colon = strchr(name, ':');
    if (!colon || colon == name || !colon[1])
        return false;
    if (strchr(colon + 1, ':') || strchr(name, '.'))
        return false;
    return hwt_made_of(name, NAME_CHARACTERS GLOB_CHARACTERS ":");
}

bool hwt_tracepoint_uncheckable(const struct request *request)
{
    return has_tracepoint_form(request->name) && !find_tracefs(request->list);
}

/* The kernel's spelling of a well-known tracepoint, or nullptr. */
static const char *well_known(struct pool *pool, const char *name)
{
    const char *entry = hwt_well_known_tracepoints;
    while (*entry) {
        const char *rest = hwt_after(entry, name);
        if (rest && (!*rest || *rest == ','))
            return hwt_pool_slice(pool, entry, strlen(name));

        entry += strcspn(entry, ",");
        if (*entry == ',')
            entry++;
    }
    return nullptr;
}

static int add_tracepoint(const struct request *request, const char *name)
{
    int colon = (int)strcspn(name, ":");
    char path[2 * EVENT_NAME_MAX_BYTES];
    snprintf(path, sizeof path, "%s/%.*s/%s/id", request->list->tracefs, colon, name, name + colon + 1);

    char id[32];
    int result = hwt_sys_read_text(path, id, sizeof id);
    if (result == -EACCES || result == -EPERM)
        return hwt_add_unavailable(request, KIND_TRACEPOINT, OBSTACLE_TRACEFS_UNREADABLE);
    if (result == -ENOENT || result == -ENOTDIR || result == -ENAMETOOLONG)
        return NOT_MINE;

    struct encoding encoding = {.type = PERF_TYPE_TRACEPOINT};
    if (result < 0 || !hwt_parse_integer(id, &encoding.config[0])) {
        int code = result < 0 ? -result : EIO;
        return FAIL(request->error, code, "cannot read %.300s: %s", path, hwt_error_text(code));
    }
    return hwt_add_encoded(request, KIND_TRACEPOINT, encoding, description);
}

/* Adds SUBSYSTEM:NAME to `matches` for each of one subsystem's tracepoints whose name matches the glob. */
static void match_in_subsystem(struct pool *pool, const char *tracefs, const char *subsystem,
                               const char *glob, struct names *matches)
{
    struct names names;
    hwt_sys_list_directory(pool, hwt_pool_text(pool, "%s/%s", tracefs, subsystem), &names);

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        bool is_control_file = strcmp(name, "enable") == 0 || strcmp(name, "filter") == 0;
        if (is_control_file || fnmatch(glob, name, FNM_CASEFOLD) != 0)
            continue;

        const char **match = POOL_APPEND(pool, matches->items, matches->count);
        if (match)
            *match = hwt_pool_text(pool, "%s:%s", subsystem, name);
    }
}

/* The names in tracefs that match a glob of the form SUBSYSTEM:NAME, in any letter case. */
static struct names expand_glob(struct pool *pool, const char *tracefs, const char *glob)
{
    const char *name_glob = glob;
    const char *subsystem_glob = hwt_next_field(pool, &name_glob, ':');
    struct names subsystems;
    hwt_sys_list_directory(pool, tracefs, &subsystems);

    struct names matches = {};
    for (size_t i = 0; i < subsystems.count; i++) {
        /* "ftrace" holds the tracer's own kinds of record, which are not tracepoints. */
        const char *subsystem = subsystems.items[i];
        if (strcmp(subsystem, "ftrace") != 0 && fnmatch(subsystem_glob, subsystem, FNM_CASEFOLD) == 0)
            match_in_subsystem(pool, tracefs, subsystem, name_glob, &matches);
    }
    return matches;
}

/* A glob's events are named after their tracepoints. A plain name stays as it was typed. */
static int add_matches(const struct request *request, bool is_glob)
{
    struct pool scratch = {};
    struct names matches = expand_glob(&scratch, request->list->tracefs, request->name);
    int outcome = NOT_MINE;
    if (scratch.failed)
        outcome = OUT_OF_MEMORY(request->error);

    for (size_t i = 0; i < matches.count && outcome >= 0; i++) {
        struct request match = *request;
        if (is_glob)
            match.text = hwt_pool_text(&request->list->pool, "%s%s", matches.items[i], request->suffix);

        int result = add_tracepoint(&match, matches.items[i]);
        if (result != NOT_MINE)
            outcome = result;
    }

    hwt_pool_free(&scratch);
    return outcome;
}

int hwt_resolve_tracepoint(const struct request *request)
{
    if (!has_tracepoint_form(request->name))
        return NOT_MINE;
    bool is_glob = strpbrk(request->name, GLOB_CHARACTERS) != nullptr;
    const char *known = well_known(&request->list->pool, request->name);

    /* Without tracefs, any other name of this form is left for libpfm4 to try, as EVENT:MASK. */
    if (!find_tracefs(request->list)) {
        if (known || is_glob)
            return hwt_add_unavailable(request, KIND_TRACEPOINT, request->list->tracefs_obstacle);
        return NOT_MINE;
    }
    if (is_glob)
        return add_matches(request, true);

    int result = add_tracepoint(request, known ? known : request->name);
    if (result != NOT_MINE)
        return result;
    if (known)
        return hwt_add_unavailable(request, KIND_TRACEPOINT, OBSTACLE_NO_SUCH_TRACEPOINT);

    /* It may be there in another letter case. */
    return add_matches(request, false);
}

void hwt_walk_tracepoints(struct event_list *list, const struct event_callback *callback)
{
    if (!find_tracefs(list)) {
        for (const char *rest = hwt_well_known_tracepoints; rest;) {
            const char *name = hwt_next_field(&list->pool, &rest, ',');
            callback->function(callback->context, name, KIND_TRACEPOINT, description);
        }
        return;
    }

    struct names names = expand_glob(&list->pool, list->tracefs, "*:*");
    for (size_t i = 0; i < names.count; i++)
        callback->function(callback->context, names.items[i], KIND_TRACEPOINT, description);
}
