/* The built-in events as a source of names, each described as it is on this machine's CPU. */
#include "event/generic_meanings.h"
#include "event/name_source.h"

static const char *describe(struct event_list *list, struct builtin builtin)
{
    const char *on_this_cpu = hwt_meaning_on_this_cpu(list, builtin);
    return on_this_cpu ? on_this_cpu : hwt_builtin_description(&list->pool, builtin);
}

int hwt_resolve_builtin(const struct request *request)
{
    struct builtin builtin;
    if (strchr(request->name, ':') || !hwt_find_builtin(request->name, &builtin))
        return NOT_MINE;

    struct encoding encoding = {.type = builtin.type, .config = {builtin.config}};
    return hwt_add_encoded(request, builtin.kind, encoding, describe(request->list, builtin));
}

void hwt_walk_builtin(struct event_list *list, const struct event_callback *callback)
{
    struct builtin builtin;
    for (size_t i = 0; hwt_builtin_at(i, &builtin); i++)
        callback->function(callback->context, hwt_builtin_name(&list->pool, builtin), builtin.kind,
                           describe(list, builtin));
}
