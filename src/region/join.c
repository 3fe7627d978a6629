/* stat's ledger is found by the address in LEDGER_VARIABLE. A run's has no address, so it is searched for
 * among the descriptors of this process and of its ancestors. */
#include "region/join.h"

#include "region/roster.h"
#include "sys/handover.h"
#include "sys/process.h"

#include <inttypes.h>
#include <stdlib.h>

/* A ledger only grows, so a run that starts programs without end moves on to a new one after so many. */
enum { MOST_PROCESSES_TO_JOIN = 4096 };

/* What sys/memory.h takes for the calling process's pid, and for an inode that does not matter. */
enum { THIS_PROCESS = 0, ANY_INODE = 0 };

/* ---- stat's ledger ---- */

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

    /* If there can be no socket, programs can still inherit the descriptor or open it in /proc. */
    struct ticket ticket = {};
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
    struct pool pool = {};
    const char *fields[ADDRESS_FIELDS];
    hwt_split_fields(&pool, address, ':', fields, ADDRESS_FIELDS);

    bool valid = true;
    for (size_t i = 0; i < ADDRESS_FIELDS && valid; i++)
        valid = hwt_parse_integer(fields[i], &numbers[i]);

    hwt_pool_free(&pool);
    return valid && numbers[INODE] != ANY_INODE;
}

static int fetch_from_stat(struct ledger *ledger, const uint64_t numbers[ADDRESS_FIELDS])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)numbers[PID], (int)numbers[DESCRIPTOR]);
    if (hwt_sys_map_path(path, numbers[INODE], &ledger->mapping) == 0)
        return 0;

    struct ticket ticket = {numbers[SOCKET_NAME], {numbers[SECRET], numbers[MORE_SECRET]}};
    int descriptor = hwt_sys_ask_for_descriptor(&ticket);
    if (descriptor < 0)
        return descriptor;
    return hwt_sys_map_received(descriptor, numbers[INODE], &ledger->mapping);
}

void hwt_ledger_join_stat(struct ledger *ledger, const char *address)
{
    uint64_t numbers[ADDRESS_FIELDS];
    if (!parse_address(address, numbers))
        return;

    int result = hwt_sys_map_inherited((int)numbers[DESCRIPTOR], numbers[INODE], &ledger->mapping);
    bool inherited = result == 0;
    if (result == -EINVAL)
        result = fetch_from_stat(ledger, numbers);
    if (result < 0)
        return;

    if (hwt_ledger_is_valid(ledger))
        hwt_sys_pass_on(&ledger->mapping);
    else
        hwt_ledger_unmap(ledger, !inherited);
}

/* ---- A run's ledger ---- */

struct search {
    struct ledger *ledger;
    const char *output;
    bool saw_same_output; /* in some ledger, even one that is not to be joined */
};

/* As opposed to stat's ledger, or a session's. */
static bool belongs_to_a_run(struct ledger *ledger)
{
    const struct ledger_head *head = hwt_ledger_head(ledger);
    return hwt_ledger_is_valid(ledger) && !head->belongs_to_stat && head->output;
}

static bool has_room_for_a_program(const struct ledger *ledger)
{
    /* A limit on address space may keep this process from mapping all of it. */
    const struct ledger_head *head = hwt_ledger_head(ledger);
    if (head->size > ledger->mapping.size)
        return false;

    /* Statistics end at half of it. */
    return LOAD(head->process_count) < MOST_PROCESSES_TO_JOIN && LOAD(head->used) < head->size / 4;
}

static bool should_join(struct search *search)
{
    struct ledger *ledger = search->ledger;
    if (hwt_ledger_holds_text(ledger, hwt_ledger_head(ledger)->output, search->output)) {
        search->saw_same_output = true;
        if (has_room_for_a_program(ledger))
            return true;
    }

    /* Join it all the same if it has calls that this process made before its exec, and that no other process
     * will report. */
    const struct ledger_process *before_exec = hwt_roster_at(ledger, hwt_roster_find_self(ledger));
    return before_exec && !hwt_roster_has_reporter(ledger, before_exec->parent);
}

static int map_descriptor_of(int pid, const char *number, struct pool *pool, struct ledger *ledger)
{
    if (pid == THIS_PROCESS)
        return hwt_sys_map_inherited((int)strtol(number, nullptr, 10), ANY_INODE, &ledger->mapping);

    const char *path = hwt_pool_text(pool, "/proc/%d/fd/%s", pid, number);
    return hwt_sys_map_path(path, ANY_INODE, &ledger->mapping);
}

/* True if one of the process's descriptors is a ledger to join, which is then left mapped. */
static bool look_in_process(int pid, void *context)
{
    struct search *search = context;
    struct ledger *ledger = search->ledger;
    struct pool pool = {};
    struct names numbers = hwt_sys_list_shared(&pool, pid);

    bool joined = false;
    for (size_t i = 0; i < numbers.count; i++) {
        if (map_descriptor_of(pid, numbers.items[i], &pool, ledger) < 0)
            continue;

        joined = belongs_to_a_run(ledger) && should_join(search);
        if (joined)
            break;

        /* An inherited descriptor is closed too if it is a run's, so that useless ones do not pile up. */
        bool opened_here = pid != THIS_PROCESS;
        hwt_ledger_unmap(ledger, opened_here || belongs_to_a_run(ledger));
    }

    hwt_pool_free(&pool);
    return joined;
}

void hwt_ledger_join_run(struct ledger *ledger, const char *output)
{
    struct search search = {.ledger = ledger, .output = output};
    bool joined = look_in_process(THIS_PROCESS, &search);
    if (!joined && !search.saw_same_output)
        hwt_sys_for_each_ancestor(OUTPUT_VARIABLE, output, look_in_process, &search);

    if (!hwt_is_mapped(&ledger->mapping)) {
        if (hwt_ledger_create(ledger) < 0)
            return;
        hwt_ledger_head(ledger)->output = hwt_ledger_add_text(ledger, output);
        if (search.saw_same_output)
            hwt_ledger_head(ledger)->output_owner = OWNER_IN_ANOTHER_LEDGER;
    }

    hwt_sys_pass_on(&ledger->mapping);
}
