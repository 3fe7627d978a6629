/* Tracepoints: SUBSYSTEM:NAME, with globs, looked up in tracefs. */
#include "event/presets.h"
#include "event/resolve.h"
#include "sys/files.h"
#include "sys/perf.h"

#include <fnmatch.h>

#define GLOB_CHARACTERS "*?[]!"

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

static const char *find_tracefs(struct event_list *list)
{
    if (list->tracefs_known)
        return list->tracefs;
    list->tracefs_known = true;
    list->tracefs_obstacle = OBSTACLE_TRACEFS_UNMOUNTED;
    try_tracefs(list, "/sys/kernel/tracing");
    try_tracefs(list, "/sys/kernel/debug/tracing");
    if (!list->tracefs)
        try_tracefs(list, hwt_sys_find_mount(&list->pool, "tracefs", NULL));
    return list->tracefs;
}

static bool has_tracepoint_form(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon && colon != name && colon[1] && !strchr(colon + 1, ':') && !strchr(name, '.') &&
           hwt_made_of(name, NAME_CHARACTERS GLOB_CHARACTERS ":");
}

bool hwt_tracepoint_uncheckable(const struct request *request)
{
    return has_tracepoint_form(request->name) && !find_tracefs(request->list);
}

/* The kernel's spelling of a well-known tracepoint, or NULL. */
static const char *well_known(struct pool *pool, const char *name)
{
    for (const char *entry = hwt_well_known_tracepoints; *entry; entry += *entry == ',') {
        const char *rest = hwt_after(entry, name);
        if (rest && (!*rest || *rest == ','))
            return hwt_pool_slice(pool, entry, strlen(name));
        entry += strcspn(entry, ",");
    }
    return NULL;
}

static int add_tracepoint(const struct request *request, const char *name)
{
    int split = (int)strcspn(name, ":");
    char path[2 * EVENT_NAME_MAX_BYTES];
    char id[32];
    snprintf(path, sizeof path, "%s/%.*s/%s/id", request->list->tracefs, split, name, name + split + 1);
    int result = hwt_sys_read_text(path, id, sizeof id);
    if (result == -EACCES || result == -EPERM)
        return hwt_add_obstructed(request, KIND_TRACEPOINT, OBSTACLE_TRACEFS_UNREADABLE);
    if (result == -ENOENT || result == -ENOTDIR || result == -ENAMETOOLONG)
        return NOT_MINE;
    struct encoding encoding = {.type = PERF_TYPE_TRACEPOINT};
    if (result < 0 || !hwt_parse_integer(id, &encoding.config[0])) {
        int code = result < 0 ? -result : EIO;
        return FAIL(request->error, code, "cannot read %.300s: %s", path, hwt_error_text(code));
    }
    return hwt_add_encoded(request, KIND_TRACEPOINT, encoding, "kernel tracepoint");
}

/* The names in tracefs that match a glob of the form SUBSYSTEM:NAME. */
static struct names expand(struct pool *pool, const char *tracefs, const char *glob)
{
    const char *subsystem_glob = hwt_next_field(pool, &glob, ':');
    struct names matches = {0};
    struct names subsystems;
    hwt_sys_list_directory(pool, tracefs, &subsystems);
    for (size_t i = 0; i < subsystems.count; i++) {
        const char *subsystem = subsystems.items[i];
        struct names names;
        /* The tracer's own records sit beside the tracepoints, but are none. */
        if (strcmp(subsystem, "ftrace") == 0 || fnmatch(subsystem_glob, subsystem, FNM_CASEFOLD) != 0)
            continue;
        hwt_sys_list_directory(pool, hwt_pool_text(pool, "%s/%s", tracefs, subsystem), &names);
        for (size_t j = 0; j < names.count; j++) {
            const char *name = names.items[j];
            if (strcmp(name, "enable") == 0 || strcmp(name, "filter") == 0 ||
                fnmatch(glob, name, FNM_CASEFOLD))
                continue;
            const char **match = POOL_APPEND(pool, matches.items, matches.count);
            if (match)
                *match = hwt_pool_text(pool, "%s:%s", subsystem, name);
        }
    }
    return matches;
}

static int add_matches(const struct request *request, bool is_glob)
{
    struct pool scratch = {0};
    struct names matches = expand(&scratch, request->list->tracefs, request->name);
    int outcome = scratch.failed ? OUT_OF_MEMORY(request->error) : NOT_MINE;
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
    bool is_glob = strpbrk(request->name, GLOB_CHARACTERS) != NULL;
    const char *known = well_known(&request->list->pool, request->name);
    if (!find_tracefs(request->list))
        return known || is_glob
                   ? hwt_add_obstructed(request, KIND_TRACEPOINT, request->list->tracefs_obstacle)
                   : NOT_MINE;
    int result = is_glob ? NOT_MINE : add_tracepoint(request, known ? known : request->name);
    if (result != NOT_MINE)
        return result;
    return known ? hwt_add_obstructed(request, KIND_TRACEPOINT, OBSTACLE_NO_SUCH_TRACEPOINT)
                 : add_matches(request, is_glob);
}

void hwt_walk_tracepoints(struct event_list *list, const struct event_callback *callback)
{
    if (!find_tracefs(list)) {
        for (const char *rest = hwt_well_known_tracepoints; rest;)
            callback->function(callback->context, hwt_next_field(&list->pool, &rest, ','), KIND_TRACEPOINT,
                               "kernel tracepoint");
        return;
    }
    struct names names = expand(&list->pool, list->tracefs, "*:*");
    for (size_t i = 0; i < names.count; i++)
        callback->function(callback->context, names.items[i], KIND_TRACEPOINT, "kernel tracepoint");
}
