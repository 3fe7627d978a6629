/* Events given by number: raw codes such as r01c2, and breakpoints such as mem:0x1000/8:w. */
#include "event/name_source.h"

#include <linux/hw_breakpoint.h>

int hwt_resolve_raw(const struct request *request)
{
    if (request->name[0] != 'r')
        return NOT_MINE;

    const char *number = request->name + 1;
    if (!hwt_after(number, "0x"))
        number = hwt_pool_text(&request->list->pool, "0x%s", number);

    struct encoding encoding = {.type = PERF_TYPE_RAW};
    if (!hwt_parse_integer(number, &encoding.config[0]))
        return NOT_MINE;
    return hwt_add_encoded(request, KIND_RAW, encoding, "a raw code for this CPU's PMU");
}

/* HW_BREAKPOINT_EMPTY if the letters are not valid. */
static uint32_t parse_access(const char *letters)
{
    if (strcmp(letters, "x") == 0)
        return HW_BREAKPOINT_X;
    if (!hwt_made_of(letters, "rw"))
        return HW_BREAKPOINT_EMPTY;

    uint32_t access = HW_BREAKPOINT_EMPTY;
    if (strchr(letters, 'r'))
        access |= HW_BREAKPOINT_R;
    if (strchr(letters, 'w'))
        access |= HW_BREAKPOINT_W;
    return access;
}

/* `text` is ADDRESS[/LENGTH][:ACCESS]. */
static bool parse_breakpoint(struct pool *pool, const char *text, struct encoding *encoding)
{
    /* Each split leaves its cursor at the optional field that follows, or at nullptr. */
    const char *access_text = text;
    const char *length_text = hwt_next_field(pool, &access_text, ':');
    const char *address_text = hwt_next_field(pool, &length_text, '/');

    uint32_t access = parse_access(access_text ? access_text : "rw");
    uint64_t address = 0;
    if (access == HW_BREAKPOINT_EMPTY || !hwt_parse_integer(address_text, &address))
        return false;

    uint64_t length = access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    if (length_text && !hwt_parse_integer(length_text, &length))
        return false;
    if (length < HW_BREAKPOINT_LEN_1 || length > HW_BREAKPOINT_LEN_8)
        return false;

    /* In perf_event_attr the address shares its place with config1, and the length with config2. */
    *encoding = (struct encoding){
        .type = PERF_TYPE_BREAKPOINT, .breakpoint_type = access, .config = {0, address, length}};
    return true;
}

int hwt_resolve_breakpoint(const struct request *request)
{
    const char *text = hwt_after(request->name, "mem:");
    if (!text)
        return NOT_MINE;

    struct encoding encoding;
    if (!parse_breakpoint(&request->list->pool, text, &encoding))
        return FAIL(
            request->error, EINVAL,
            "'%.200s' is no breakpoint; write mem:ADDRESS[/LENGTH][:r|w|rw|x], with a length of 1 to 8",
            request->text);
    return hwt_add_encoded(request, KIND_BREAKPOINT, encoding, "accesses to an address");
}
