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

const char *hwt_similar_vendor_names(struct pool *, [[maybe_unused]] const char *name)
{
    return nullptr;
}

int hwt_resolve_vendor(const struct request *)
{
    return NOT_MINE;
}

void hwt_walk_vendor(const struct event_callback *)
{
}
