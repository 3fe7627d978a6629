#include "region/join.h"

#include "region/roster.h"
#include "sys/handover.h"
#include "sys/process.h"

#include <inttypes.h>
#include <stdlib.h>

/* A ledger only grows, so a run of endless programs goes on in new ones. */
enum { MOST_PROCESSES_TO_JOIN = 4096 };

enum address_field { INODE, PID, DESCRIPTOR, SOCKET_NAME, SECRET, MORE_SECRET, ADDRESS_FIELDS };

int hwt_ledger_offer(struct ledger *ledger, struct pool *pool, const char **address)
{
    int result = hwt_ledger_create(ledger);
    if (result < 0)
        return result;
    if (!ledger->mapping.has_file)
        return -ENOTSUP;

    hwt_ledger_head(ledger)->belongs_to_stat = true;
    hwt_sys_pass_on(&ledger->mapping);

    /* Without the socket, the other two ways are still there. */
    struct ticket ticket = {0};
    hwt_sys_offer_descriptor(ledger->mapping.descriptor, &ticket);
    *address = hwt_pool_text(pool, "%" PRIu64 ":%d:%d:%" PRIu64 ":%" PRIu64 ":%" PRIu64,
                             ledger->mapping.inode, hwt_sys_process_id(), ledger->mapping.descriptor,
                             ticket.name, ticket.secret[0], ticket.secret[1]);
    return pool->failed ? -ENOMEM : 0;
}

void hwt_ledger_withdraw(struct ledger *ledger)
{
    hwt_sys_withdraw_offer();
    hwt_ledger_unmap(ledger, true);
}

static bool parse_address(const char *address, uint64_t numbers[ADDRESS_FIELDS])
{
    struct pool pool = {0};
    const char *fields[ADDRESS_FIELDS];
    hwt_split_fields(&pool, address, ':', fields, ADDRESS_FIELDS);
    bool valid = true;
    for (size_t i = 0; i < ADDRESS_FIELDS && valid; i++)
        valid = hwt_parse_integer(fields[i], &numbers[i]);
    hwt_pool_free(&pool);
    return valid && numbers[INODE];
}

static int fetch_from_stat(struct ledger *ledger, const uint64_t numbers[ADDRESS_FIELDS])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)numbers[PID], (int)numbers[DESCRIPTOR]);
    if (hwt_sys_map_path(path, numbers[INODE], &ledger->mapping) == 0)
        return 0;

    struct ticket ticket = {numbers[SOCKET_NAME], {numbers[SECRET], numbers[MORE_SECRET]}};
    int descriptor = hwt_sys_ask_for_descriptor(&ticket);
    return descriptor < 0 ? descriptor : hwt_sys_map_received(descriptor, numbers[INODE], &ledger->mapping);
}

int hwt_ledger_join_stat(struct ledger *ledger, const char *address)
{
    uint64_t numbers[ADDRESS_FIELDS];
    if (!parse_address(address, numbers))
        return -EPROTO;

    int result = hwt_sys_map_inherited((int)numbers[DESCRIPTOR], numbers[INODE], &ledger->mapping);
    bool inherited = result == 0;
    if (result == -EINVAL)
        result = fetch_from_stat(ledger, numbers);
    if (result < 0)
        return result;
    if (!hwt_ledger_is_valid(ledger)) {
        hwt_ledger_unmap(ledger, !inherited);
        return -EPROTO;
    }
    hwt_sys_pass_on(&ledger->mapping);
    return 0;
}

struct search {
    struct ledger *ledger;
    const char *output;
    bool has_relatives; /* a ledger with that output was found, even if it is not to be joined */
};

/* True for the ledger of some run, as opposed to stat's or a session's. */
static bool is_a_runs(struct ledger *ledger)
{
    return hwt_ledger_is_valid(ledger) && !hwt_ledger_head(ledger)->belongs_to_stat &&
           hwt_ledger_head(ledger)->output;
}

static bool should_join(struct search *search)
{
    struct ledger *ledger = search->ledger;
    const struct ledger_head *head = hwt_ledger_head(ledger);
    bool same_output = hwt_ledger_holds_text(ledger, head->output, search->output);
    search->has_relatives |= same_output;
    bool has_room = LOAD(head->process_count) < MOST_PROCESSES_TO_JOIN && LOAD(head->used) < head->size / 2;
    /* A limit on address space may keep part of it from this process. */
    if (same_output && has_room && head->size <= ledger->mapping.size)
        return true;

    /* The calls that this process made before its exec may have nobody else to report them. */
    ledger_offset earlier = hwt_roster_find_self(ledger);
    const struct ledger_process *process = hwt_roster_at(ledger, earlier);
    return process && !hwt_roster_has_reporter(ledger, process->parent);
}

/* A pid of 0 is the caller. An inherited ledger that is of no use is closed, so that they do not pile up. */
static bool look_in_process(int pid, void *context)
{
    struct search *search = context;
    struct ledger *ledger = search->ledger;
    struct pool pool = {0};
    struct names numbers = hwt_sys_list_shared(&pool, pid);
    bool joined = false;
    for (size_t i = 0; i < numbers.count && !joined; i++) {
        int result =
            pid ? hwt_sys_map_path(hwt_pool_text(&pool, "/proc/%d/fd/%s", pid, numbers.items[i]), 0,
                                   &ledger->mapping)
                : hwt_sys_map_inherited((int)strtol(numbers.items[i], NULL, 10), 0, &ledger->mapping);
        if (result < 0)
            continue;
        joined = is_a_runs(ledger) && should_join(search);
        if (!joined)
            hwt_ledger_unmap(ledger, pid || is_a_runs(ledger));
    }
    hwt_pool_free(&pool);
    return joined;
}

int hwt_ledger_join_run(struct ledger *ledger, const char *output)
{
    struct search search = {.ledger = ledger, .output = output};
    if (!look_in_process(0, &search) && !search.has_relatives)
        hwt_sys_visit_ancestors(OUTPUT_VARIABLE, output, look_in_process, &search);

    if (!hwt_is_mapped(&ledger->mapping)) {
        int result = hwt_ledger_create(ledger);
        if (result < 0)
            return result;
        hwt_ledger_head(ledger)->output = hwt_ledger_add_text(ledger, output);
        if (search.has_relatives)
            hwt_ledger_head(ledger)->output_owner = OWNER_IN_ANOTHER_LEDGER;
    }
    hwt_sys_pass_on(&ledger->mapping);
    return 0;
}
