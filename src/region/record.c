/* hwtally_record: any counter set as a line of the report. */
#include "region/record.h"

#include "sys/process.h"

#include <search.h>
#include <stdlib.h>

/* Where a thread's earlier calls under a name went, so that later ones add to them. */
struct recorded {
    int thread;
    enum result_kind kind;
    const char *name;
    struct sheet *sheet;
    struct ledger_entry *entry;
};

static int compare_recorded(const void *one, const void *other)
{
    const struct recorded *first = one;
    const struct recorded *second = other;
    if (first->thread != second->thread)
        return first->thread < second->thread ? -1 : 1;
    return first->kind != second->kind ? (int)first->kind - (int)second->kind
                                       : strcmp(first->name, second->name);
}

static struct recorded *place_for(struct recording *recording, struct recorded key,
                                  const hwtally_counters *set)
{
    struct recorded **found = tfind(&key, &recording->recorded, compare_recorded);
    if (found && hwt_sheet_fits(&recording->ledger, (*found)->sheet, set))
        return *found;
    key.sheet = hwt_ledger_add_sheet(&recording->ledger, key.kind, set);
    key.entry = key.sheet ? hwt_ledger_add_entry(&recording->ledger, key.sheet, NULL, 0, key.name) : NULL;
    struct recorded *place = found ? *found : POOL_ARRAY(&recording->pool, struct recorded, 1);
    if (!key.entry || !place)
        return NULL;
    *place = key;
    place->name = hwt_entry_name(key.entry, set->size);
    /* If it cannot be remembered, the next call only gets a sheet of its own. */
    tsearch(place, &recording->recorded, compare_recorded);
    return place;
}

int hwt_record_set(struct recording *recording, enum result_kind kind, const char *name,
                   hwtally_counters *set)
{
    hwtally_value *values = calloc(set->size, sizeof *values);
    uint64_t wall_ns = 0;
    if (values)
        hwt_set_read_with_time(set, values, &wall_ns);
    struct recorded *place =
        values ? place_for(recording,
                           (struct recorded){.thread = hwt_sys_thread_id(), .kind = kind, .name = name}, set)
               : NULL;
    if (!place) {
        free(values);
        FETCH_ADD(hwt_ledger_head(&recording->ledger)->lost_workers, 1);
        return -ENOMEM;
    }
    struct ledger_entry *entry = place->entry;
    FETCH_ADD(entry->crossings, 1);
    hwt_sheet_note_failures(place->sheet, set);
    for (size_t slot = 0; slot < set->size; slot++)
        hwt_sink_add(hwt_sink_of_readings(entry->totals, EDGE_CLOSING), slot,
                     (struct reading){values[slot].raw, values[slot].enabled_ns, values[slot].running_ns});
    STORE(entry->wall_ns, entry->wall_ns + wall_ns);
    FETCH_ADD(entry->crossings, 1);
    free(values);
    return 0;
}

int hwtally_record(const char *name, hwtally_counters *counters)
{
    int result = hwt_set_check(counters);
    if (result < 0 || !name)
        return result < 0 ? result : -EINVAL;
    if (strlen(name) > REGION_NAME_MAX_BYTES)
        return -E2BIG;
    if (!LOAD(hwt_recording))
        return 0;
    hwt_recording_lock();
    result = hwt_recording ? hwt_record_set(hwt_recording, RESULT_REGION, name, counters) : 0;
    hwt_recording_unlock();
    return result;
}
