/* The records form one list, from the newest. Whether a process still runs is looked up in /proc. */
#include "region/roster.h"

struct ledger_process *hwt_roster_at(struct ledger *ledger, ledger_offset process)
{
    return hwt_ledger_at(ledger, process, sizeof(struct ledger_process));
}

ledger_offset hwt_roster_add(struct ledger *ledger, ledger_offset parent)
{
    ledger_offset offset = hwt_ledger_reserve(ledger, sizeof(struct ledger_process));
    struct ledger_process *process = hwt_roster_at(ledger, offset);
    if (!process)
        return 0;

    const struct ledger_process *parent_record = hwt_roster_at(ledger, parent);
    *process = (struct ledger_process){
        .program = parent_record ? parent_record->program : offset,
        .parent = parent,
        .identity = hwt_sys_own_identity(),
    };

    struct ledger_head *head = hwt_ledger_head(ledger);
    hwt_ledger_push(&head->newest_process, offset, &process->previous);
    FETCH_ADD(head->process_count, 1);

    struct ledger_process *owner = hwt_roster_at(ledger, process->program);
    if (owner)
        FETCH_ADD(owner->process_count, 1);
    return offset;
}

bool hwt_roster_next(struct ledger *ledger, struct roster_walk *walk)
{
    if (walk->process)
        walk->offset = walk->process->previous;
    else
        walk->offset = LOAD_ACQUIRE(hwt_ledger_head(ledger)->newest_process);

    walk->process = hwt_roster_at(ledger, walk->offset);
    if (!walk->process || walk->steps == LEDGER_MOST_RECORDS)
        return false;
    walk->steps++;
    return true;
}

/* A process sets its stage and then reads the others', so of two that leave at once, one sees the other. */
void hwt_roster_set_stage(struct ledger_process *process, enum stage stage)
{
    if (process)
        __atomic_store_n(&process->stage, stage, __ATOMIC_SEQ_CST);
}

enum stage hwt_roster_stage(const struct ledger_process *process)
{
    return __atomic_load_n(&process->stage, __ATOMIC_SEQ_CST);
}

ledger_offset hwt_roster_find_self(struct ledger *ledger)
{
    /* stat reports every record whatever becomes of it, so under stat a long search is not worth its time. */
    enum { MOST_STEPS_UNDER_STAT = 4096 };
    bool under_stat = hwt_ledger_head(ledger)->belongs_to_stat;

    struct process_identity self = hwt_sys_own_identity();
    for (struct roster_walk walk = {}; hwt_roster_next(ledger, &walk);) {
        if (under_stat && walk.steps > MOST_STEPS_UNDER_STAT)
            break;
        if (!hwt_same_process(walk.process->identity, self) ||
            hwt_roster_stage(walk.process) != STAGE_MARKING)
            continue;

        /* If the ledger is mapped twice, the record belongs to another copy of the library. */
        if (hwt_sys_count_mappings(&ledger->mapping) > 1)
            return 0;
        return walk.offset;
    }
    return 0;
}

/* nullptr for an owner. A parent's record is the older one, and insisting on that keeps a damaged ledger from
 * looping. */
static const struct ledger_process *step_to_parent(struct ledger *ledger, const struct ledger_process *record,
                                                   ledger_offset *process)
{
    ledger_offset parent = record->parent;
    *process = parent < *process ? parent : 0;
    return hwt_roster_at(ledger, *process);
}

bool hwt_roster_descends_from(struct ledger *ledger, ledger_offset process, struct process_identity ancestor)
{
    const struct ledger_process *record = hwt_roster_at(ledger, process);
    while (record && !hwt_same_process(record->identity, ancestor))
        record = step_to_parent(ledger, record, &process);
    return record != nullptr;
}

bool hwt_roster_has_reporter(struct ledger *ledger, ledger_offset process)
{
    const struct ledger_process *record = hwt_roster_at(ledger, process);
    for (; record; record = step_to_parent(ledger, record, &process))
        if (hwt_roster_stage(record) == STAGE_MARKING &&
            hwt_sys_look_for(record->identity) == PROCESS_RUNNING)
            return true;
    return false;
}

static bool is_still_to_leave(const struct ledger_process *process, bool count_unseen)
{
    if (hwt_roster_stage(process) == STAGE_DONE)
        return false;

    enum sighting sighting = hwt_sys_look_for(process->identity);
    return sighting == PROCESS_RUNNING || (sighting == PROCESS_OUT_OF_SIGHT && count_unseen);
}

bool hwt_roster_has_running(struct ledger *ledger, ledger_offset program, bool count_unseen)
{
    /* The owner is the likeliest to be running, and finding it spares a look at each of many workers. */
    const struct ledger_process *owner = hwt_roster_at(ledger, program);
    if (owner && is_still_to_leave(owner, count_unseen))
        return true;

    for (struct roster_walk walk = {}; hwt_roster_next(ledger, &walk);) {
        if (walk.process == owner || !hwt_is_in_program(walk.process, program))
            continue;
        if (is_still_to_leave(walk.process, count_unseen))
            return true;
    }
    return false;
}
