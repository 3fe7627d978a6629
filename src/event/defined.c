/* Names that the program gave with hwtally_define. They last as long as the process. */
#include "event/builtin.h"
#include "event/name_source.h"

#include <stdlib.h>

struct definition {
    struct definition *next;
    struct encoding encoding;
    char name[];
};

static const char description[] = "defined by the program";

/* Only ever added to at its head, so reading takes no lock. */
static struct definition *definitions;

static const struct definition *find(const struct definition *head, const char *name)
{
    while (head && strcmp(head->name, name) != 0)
        head = head->next;
    return head;
}

int hwtally_define(const char *name, uint32_t type, uint64_t config)
{
    if (!name || !hwt_made_of(name, NAME_CHARACTERS) || strlen(name) > EVENT_NAME_MAX_BYTES)
        return -EINVAL;

    /* A name that exists already may be defined again, but only as what it is. */
    struct builtin builtin;
    if (hwt_find_builtin(name, &builtin))
        return builtin.type == type && builtin.config == config ? 0 : -EEXIST;

    size_t size = strlen(name) + 1;
    struct definition *definition = malloc(sizeof *definition + size);
    if (!definition)
        return -ENOMEM;
    definition->encoding = (struct encoding){.type = type, .config = {config}};
    memcpy(definition->name, name, size);

    /* If another thread adds a name first, the exchange fails and updates `next`, and we search again. */
    definition->next = LOAD_ACQUIRE(definitions);
    do {
        const struct definition *earlier = find(definition->next, name);
        if (earlier) {
            free(definition);
            return earlier->encoding.type == type && earlier->encoding.config[0] == config ? 0 : -EEXIST;
        }
    } while (!COMPARE_EXCHANGE(definitions, definition->next, definition));
    return 0;
}

const void *hwt_definitions_version(void)
{
    return LOAD_ACQUIRE(definitions);
}

int hwt_resolve_defined(const struct request *request)
{
    const struct definition *definition = find(LOAD_ACQUIRE(definitions), request->name);
    if (!definition)
        return NOT_MINE;
    return hwt_add_encoded(request, KIND_RAW, definition->encoding, description);
}

void hwt_walk_defined(const struct event_callback *callback)
{
    for (const struct definition *each = LOAD_ACQUIRE(definitions); each; each = each->next)
        callback->function(callback->context, each->name, KIND_RAW, description);
}
