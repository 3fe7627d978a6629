/* hwtally_record: any counter set as a line of the report. */
#include "region/record.h"

#include "region/life.h"
#include "region/lock.h"
#include "region/thread.h"
#include "sys/isolate.h"
#include "sys/pages.h"
#include "sys/process.h"

/* Where a thread's earlier calls under a name went, so that later ones add to them. They form a tree in which
 * each level branches on the next two bits of a hash. */
struct recorded {
    struct recorded *branches[4];
    int thread;
    enum result_kind kind;
    const char *name;
    struct ledger_worker *worker;
    struct ledger_entry *entry;
};

/* A set's totals, read before anything is done with them. */
struct call {
    enum result_kind kind;
    const char *name;
    const hwtally_counters *set;
    hwtally_value *values;
    uint64_t wall_ns;
};

static struct recorded **find_place(struct recording *recording, const struct call *call, int thread)
{
    uint64_t hash = hwt_region_hash(call->name, strlen(call->name), (uint32_t)thread);
    struct recorded **link = &recording->recorded;
    for (; *link; link = &(*link)->branches[hash % 4], hash /= 4)
        if ((*link)->thread == thread && (*link)->kind == call->kind &&
            strcmp((*link)->name, call->name) == 0)
            break;
    return link;
}

static struct recorded *place_for(struct recording *recording, const struct call *call)
{
    int thread = hwt_sys_thread_id();
    struct recorded **link = find_place(recording, call, thread);
    if (*link && hwt_worker_matches_set(&recording->ledger, (*link)->worker, call->set))
        return *link;

    struct ledger_worker *worker = hwt_recording_add_worker(recording, call->kind, call->set);
    struct ledger_entry *entry =
        worker ? hwt_ledger_add_entry(&recording->ledger, worker, NULL, 0, call->name) : NULL;
    if (entry && !*link)
        *link = POOL_ARRAY(&recording->pool, struct recorded, 1);
    if (!entry || !*link)
        return NULL;
    (*link)->thread = thread;
    (*link)->kind = call->kind;
    (*link)->name = hwt_entry_name(entry, hwt_set_size(call->set));
    (*link)->worker = worker;
    (*link)->entry = entry;
    return *link;
}

static int add_call(struct recording *recording, const struct call *call)
{
    const struct recorded *place = call->values ? place_for(recording, call) : NULL;
    if (!place) {
        hwt_recording_count_lost_worker(recording);
        return -ENOMEM;
    }

    struct ledger_entry *entry = place->entry;
    FETCH_ADD(entry->begins_and_ends, 1);
    hwt_worker_note_failures(place->worker, call->set);
    for (size_t slot = 0; slot < hwt_set_size(call->set); slot++) {
        const hwtally_value *value = &call->values[slot];
        hwt_add_reading(hwt_into_readings(entry->totals, EDGE_CLOSING), slot,
                        (struct reading){value->raw, value->enabled_ns, value->running_ns});
        if (LOAD(hwt_set_outcome(call->set, slot)->scaling.flags) & SCALING_INTERRUPTED)
            STORE(entry->was_interrupted, true);
    }
    STORE(entry->wall_ns, entry->wall_ns + call->wall_ns);
    FETCH_ADD(entry->begins_and_ends, 1);
    return 0;
}

static int add_call_if_awake(void *call)
{
    hwt_lock(RECORDING_LOCK);
    int result = hwt_regions_check();
    if (result == 0 && hwt_recording)
        result = add_call(hwt_recording, call);
    hwt_unlock(RECORDING_LOCK);
    return result;
}

int hwt_record_set(enum result_kind kind, const char *name, hwtally_counters *set)
{
    hwtally_value few[16];
    size_t size = hwt_set_size(set) * sizeof *few;
    struct call call = {kind, name, set, size <= sizeof few ? few : hwt_sys_map_pages(size), 0};
    if (call.values)
        hwt_set_read_with_time(set, call.values, &call.wall_ns);

    int result = hwt_sys_isolate(add_call_if_awake, &call, WITHOUT_MALLOC);
    if (call.values != few)
        hwt_sys_unmap_pages(call.values, size);
    return result;
}

int hwtally_record(const char *name, hwtally_counters *counters)
{
    int result = hwt_set_check(counters);
    if (result < 0 || !name)
        return result < 0 ? result : -EINVAL;
    if (strlen(name) > REGION_NAME_MAX_BYTES)
        return -E2BIG;

    result = hwt_regions_status();
    return result == REGIONS_AWAKE ? hwt_record_set(RESULT_REGION, name, counters) : result;
}
