/* Takes the place of vendor.c in the core-only build, which must not need the dynamic loader. */
#include "event/name_source.h"
#include "event/vendor.h"

bool hwt_vendor_names_available(void)
{
    return false;
}

bool hwt_vendor_knows_cpu(void)
{
    return false;
}

const char *hwt_similar_vendor_names(struct pool *pool, const char *name)
{
    (void)pool;
    (void)name;
    return NULL;
}

int hwt_resolve_vendor(const struct request *request)
{
    (void)request;
    return NOT_MINE;
}

void hwt_walk_vendor(const struct event_callback *callback)
{
    (void)callback;
}
