/* Each thread and name gets a worker's record with one entry, to which its later calls add for as long as
 * their sets have the same events. */
#include "region/record.h"

#include "region/hash.h"
#include "region/lock.h"
#include "region/process.h"
#include "region/session_total.h"
#include "region/tally.h"
#include "sys/clock.h"
#include "sys/isolate.h"
#include "sys/pages.h"
#include "sys/process.h"

enum { BRANCHES = 4, VALUES_ON_THE_STACK = 16 };

/* Where a thread's earlier calls under a name went. These form a tree in which each level branches on the
 * next two bits of a hash. */
struct recorded {
    struct recorded *branches[BRANCHES];
    int thread;
    enum result_kind kind;
    const char *name;
    struct ledger_worker *worker;
    struct ledger_entry *entry;
};

/* A set's totals, read before the library does any work that they would count. */
struct call {
    enum result_kind kind;
    const char *name;
    const hwtally_counters *set;
    hwtally_value *values; /* nullptr if there was no memory for them */
    uint64_t wall_ns;
};

/* The pointer to the call's node, or else the nullptr where that node belongs. */
static struct recorded **find_link(struct recording *recording, const struct call *call, int thread)
{
    uint64_t hash = hwt_region_hash(call->name, strlen(call->name), (uint32_t)thread);
    struct recorded **link = &recording->recorded;
    while (*link) {
        struct recorded *node = *link;
        if (node->thread == thread && node->kind == call->kind && strcmp(node->name, call->name) == 0)
            break;

        link = &node->branches[hash % BRANCHES];
        hash /= BRANCHES;
    }
    return link;
}

/* nullptr if there is no room or no memory. */
static struct recorded *find_or_add_node(struct recording *recording, const struct call *call)
{
    int thread = hwt_sys_thread_id();
    struct recorded **link = find_link(recording, call, thread);
    if (*link && hwt_worker_matches_set(&recording->ledger, (*link)->worker, call->set))
        return *link;

    struct ledger_worker *worker = hwt_recording_add_worker(recording, call->kind, call->set);
    if (!worker)
        return nullptr;
    struct ledger_entry *entry = hwt_ledger_add_entry(&recording->ledger, worker, nullptr, 0, call->name);
    if (!entry)
        return nullptr;

    if (!*link)
        *link = POOL_ARRAY(&recording->pool, struct recorded, 1);
    struct recorded *node = *link;
    if (!node)
        return nullptr;

    node->thread = thread;
    node->kind = call->kind;
    node->name = hwt_entry_name(entry, hwt_set_span(call->set));
    node->worker = worker;
    node->entry = entry;
    return node;
}

static int add_to_entry(struct ledger *ledger, const struct recorded *node, const struct call *call)
{
    struct pool pool = {};
    struct reading on_the_stack[VALUES_ON_THE_STACK];
    size_t size = hwt_set_size(call->set);
    struct reading *readings =
        size <= VALUES_ON_THE_STACK ? on_the_stack : POOL_ARRAY(&pool, struct reading, size);
    struct entry_writer tally = hwt_entry_writer_for(ledger, node->worker, call->set);
    if (!readings || !tally.stage)
        return -ENOMEM;

    /* A set that was paused began earlier than this, but it does not say when. */
    struct ended_call ended = {
        .began_ns = hwt_sys_now() - call->wall_ns, .duration_ns = call->wall_ns, .readings = readings};
    for (size_t slot = 0; slot < size; slot++) {
        readings[slot] = hwt_reading_of(&call->values[slot]);
        if (LOAD(hwt_set_outcome(call->set, slot)->scaling.flags) & SCALING_INTERRUPTED)
            ended.mishaps = 1U << MISHAP_INTERRUPTED;
    }

    hwt_worker_note_failures(node->worker, call->set);
    hwt_tally_call(&tally, node->entry, &ended);
    hwt_pool_free(&pool);
    return 0;
}

static int add_call(struct recording *recording, const struct call *call)
{
    const struct recorded *node = nullptr;
    if (call->values)
        node = find_or_add_node(recording, call);

    int result = node ? add_to_entry(&recording->ledger, node, call) : -ENOMEM;
    if (result < 0)
        hwt_recording_count_lost_worker(recording);
    return result;
}

static int add_call_if_awake(void *call)
{
    hwt_lock(RECORDING_LOCK);
    int result = hwt_process_check();
    if (result == 0 && hwt_recording)
        result = add_call(hwt_recording, call);
    hwt_unlock(RECORDING_LOCK);
    return result;
}

int hwt_record_set(enum result_kind kind, const char *name, hwtally_counters *set)
{
    hwtally_value on_the_stack[VALUES_ON_THE_STACK];
    struct call call = {.kind = kind, .name = name, .set = set, .values = on_the_stack};
    size_t size = hwt_set_size(set) * sizeof *call.values;
    if (size > sizeof on_the_stack)
        call.values = hwt_sys_map_pages(size);

    if (call.values)
        hwt_set_read_with_time(set, call.values, &call.wall_ns);
    int result = hwt_sys_isolate(add_call_if_awake, &call, WITHOUT_MALLOC);

    if (call.values != on_the_stack)
        hwt_sys_unmap_pages(call.values, size);
    return result;
}

int hwt_record_session(void)
{
    hwtally_counters *set = hwt_session_total_stop();
    if (!set)
        return -EINVAL;

    int result = hwt_record_set(RESULT_SESSION, "session", set);
    hwt_session_total_close();
    return result;
}
