/* The roster: the list of the processes that share a ledger.
 *
 * A program is a process in which regions woke, called its owner, and the processes that descend from it by
 * fork alone. Their calls go into one report. A process that execs starts a program of its own, unless it is
 * the owner. A program is known by the offset of its owner's record. */
#ifndef HWT_REGION_ROSTER_H
#define HWT_REGION_ROSTER_H

#include "region/ledger.h"

/* In place of a program, where a function says that it takes this. */
enum { ALL_PROGRAMS = 0 };

static inline bool hwt_is_in_program(const struct ledger_process *process, ledger_offset program)
{
    return program == ALL_PROGRAMS || process->program == program;
}

/* nullptr if the offset is 0 or leads nowhere. */
struct ledger_process *hwt_roster_at(struct ledger *ledger, ledger_offset process);

/* Adds the calling process, as a worker of `parent`'s program, or as an owner if that is 0. Gives 0 if the
 * ledger is full. */
ledger_offset hwt_roster_add(struct ledger *ledger, ledger_offset parent);

/* nullptr is ignored. */
void hwt_roster_set_stage(struct ledger_process *process, enum stage stage);
enum stage hwt_roster_stage(const struct ledger_process *process);

/* The record that this process had before it called exec, or 0. */
ledger_offset hwt_roster_find_self(struct ledger *ledger);

/* Walks the records from the newest, and ends even if they have been made into a loop. Zero it first. */
struct roster_walk {
    struct ledger_process *process;
    ledger_offset offset;
    size_t steps;
};
bool hwt_roster_next(struct ledger *ledger, struct roster_walk *walk);

/* True if `process` is that one, or descends from it by fork alone. */
bool hwt_roster_descends_from(struct ledger *ledger, ledger_offset process, struct process_identity ancestor);

/* True if `process` or an ancestor of it is known to be running, and has its report still to write. */
bool hwt_roster_has_reporter(struct ledger *ledger, ledger_offset process);

/* True if a process of that program, or of ALL_PROGRAMS, is running and not done with its report. Those in
 * another pid namespace cannot be seen, and count if `count_unseen` is set. */
bool hwt_roster_has_running(struct ledger *ledger, ledger_offset program, bool count_unseen);

#endif
