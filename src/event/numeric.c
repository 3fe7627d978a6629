/* Events given by number: raw codes such as r01c2, and breakpoints such as mem:0x1000/8:w. */
#include "event/resolve.h"

#include <linux/hw_breakpoint.h>

int hwt_resolve_raw(const struct request *request)
{
    if (request->name[0] != 'r')
        return NOT_MINE;
    const char *digits = request->name + 1;
    struct encoding encoding = {.type = PERF_TYPE_RAW};
    const char *number =
        hwt_after(digits, "0x") ? digits : hwt_pool_text(&request->list->pool, "0x%s", digits);
    if (!hwt_parse_integer(number, &encoding.config[0]))
        return NOT_MINE;
    return hwt_add_encoded(request, KIND_RAW, encoding, "a raw code for this CPU's PMU");
}

static uint32_t parse_access(const char *letters)
{
    if (strcmp(letters, "x") == 0)
        return HW_BREAKPOINT_X;
    if (!hwt_made_of(letters, "rw"))
        return HW_BREAKPOINT_EMPTY;
    return (strchr(letters, 'r') ? HW_BREAKPOINT_R : 0U) | (strchr(letters, 'w') ? HW_BREAKPOINT_W : 0U);
}

int hwt_resolve_breakpoint(const struct request *request)
{
    struct pool *pool = &request->list->pool;
    const char *access = hwt_after(request->name, "mem:");
    if (!access)
        return NOT_MINE;
    const char *length = hwt_next_field(pool, &access, ':');
    const char *address = hwt_next_field(pool, &length, '/');

    /* In perf_event_attr the address shares its place with config1, and the length with config2. */
    struct encoding encoding = {.type = PERF_TYPE_BREAKPOINT,
                                .breakpoint_type = parse_access(access ? access : "rw")};
    encoding.config[2] = encoding.breakpoint_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    if (!encoding.breakpoint_type || !hwt_parse_integer(address, &encoding.config[1]) ||
        (length && !hwt_parse_integer(length, &encoding.config[2])) || encoding.config[2] - 1 >= 8)
        return FAIL(
            request->error, EINVAL,
            "'%.200s' is no breakpoint; write mem:ADDRESS[/LENGTH][:r|w|rw|x], with a length of 1 to 8",
            request->text);
    return hwt_add_encoded(request, KIND_BREAKPOINT, encoding, "accesses to an address");
}
