/* Makes and frees the recording, and adds this process and its workers to the ledger. */
#include "region/recording.h"

#include "region/roster.h"
#include "sys/usage.h"

#include <stdio.h>

/* Beyond this many threads, a new one takes over the record of one that has exited, so that a program that
 * starts threads without end still needs only so much memory. */
enum { THREADS_LISTED_APART = 1024 };

struct spare_worker {
    struct spare_worker *next;
    struct ledger_worker *worker; /* nullptr in a node that is free for the next spare */
};

struct recording *hwt_recording;
shared_u64 hwt_recording_number;

/* An owner that has called exec carries on with its program. Any other process starts one. */
static ledger_offset find_or_start_program(struct ledger *ledger)
{
    ledger_offset before_exec = hwt_roster_find_self(ledger);
    struct ledger_process *process = hwt_roster_at(ledger, before_exec);
    if (process && process->program == before_exec) {
        STORE(process->has_session, false);
        return before_exec;
    }

    hwt_roster_set_stage(process, STAGE_DONE);
    return hwt_roster_add(ledger, 0);
}

int hwt_recording_begin(const struct ledger *ledger)
{
    static uint64_t last_number;

    last_number++;
    struct recording fresh = {
        .ledger_is_private = !hwt_is_mapped(&ledger->mapping), .references = 1, .number = last_number};
    if (fresh.ledger_is_private) {
        int result = hwt_ledger_create(&fresh.ledger);
        if (result < 0)
            return result;
        fresh.earlier_cpu_ns = hwt_sys_process_cpu_ns();
    } else {
        fresh.ledger = *ledger;
    }

    fresh.program = find_or_start_program(&fresh.ledger);
    fresh.process = fresh.program;
    fresh.owner = hwt_roster_at(&fresh.ledger, fresh.program);

    /* The recording lives in its own pool. */
    struct recording *recording = nullptr;
    if (fresh.owner)
        recording = POOL_ARRAY(&fresh.pool, struct recording, 1);
    if (!recording) {
        hwt_recording_count_lost_worker(&fresh);
        hwt_ledger_unmap(&fresh.ledger, fresh.ledger_is_private);
        return -ENOMEM;
    }

    *recording = fresh;
    STORE_RELEASE(hwt_recording, recording);
    STORE_RELEASE(hwt_recording_number, recording->number);
    return 0;
}

void hwt_recording_end(void)
{
    __atomic_store_n(&hwt_recording_number, 0, __ATOMIC_SEQ_CST);
    STORE(hwt_recording, nullptr);
}

void hwt_recording_release(struct recording *recording)
{
    recording->references--;
    if (recording->references > 0)
        return;

    for (const struct cached_plan *cached = recording->plans; cached; cached = cached->next)
        hwt_plan_free(cached->plan);
    if (recording->parsed)
        hwt_pool_free(&recording->parsed->list.pool);
    hwt_ledger_unmap(&recording->ledger, recording->ledger_is_private);
    hwt_pool_free(&recording->pool);
}

void hwt_recording_after_fork(struct recording *recording)
{
    if (recording->process)
        recording->ancestor = recording->process;
    recording->process = 0;
    recording->spares = nullptr;
    recording->recorded = nullptr;
    recording->threads_seen = 0;
    recording->earlier_cpu_ns = 0;

    /* Another thread of the parent may have been halfway through an allocation, so start a new chunk. */
    recording->pool.left = 0;
}

ledger_offset hwt_recording_process(struct recording *recording)
{
    if (!recording->process)
        recording->process = hwt_roster_add(&recording->ledger, recording->ancestor);
    return recording->process;
}

struct ledger_worker *hwt_recording_add_worker(struct recording *recording, enum result_kind kind,
                                               const hwtally_counters *set)
{
    ledger_offset process = hwt_recording_process(recording);
    if (!process)
        return nullptr;
    return hwt_ledger_add_worker(&recording->ledger, process, kind, set);
}

/* nullptr if no spare has the set's events. */
static struct ledger_worker *take_spare(struct recording *recording, const hwtally_counters *set)
{
    for (struct spare_worker *spare = recording->spares; spare; spare = spare->next) {
        struct ledger_worker *worker = spare->worker;
        if (!worker || !hwt_worker_matches_set(&recording->ledger, worker, set))
            continue;

        spare->worker = nullptr;
        STORE(worker->threads, worker->threads + 1);
        return worker;
    }
    return nullptr;
}

struct ledger_worker *hwt_recording_take_worker(struct recording *recording, const hwtally_counters *set)
{
    recording->threads_seen++;
    if (recording->threads_seen > THREADS_LISTED_APART) {
        struct ledger_worker *spare = take_spare(recording, set);
        if (spare)
            return spare;
    }

    return hwt_recording_add_worker(recording, RESULT_REGION, set);
}

void hwt_recording_return_worker(struct recording *recording, struct ledger_worker *worker)
{
    if (recording->threads_seen < THREADS_LISTED_APART)
        return;

    struct spare_worker *spare = recording->spares;
    while (spare && spare->worker)
        spare = spare->next;

    if (!spare) {
        spare = POOL_ARRAY(&recording->pool, struct spare_worker, 1);
        if (!spare)
            return;
        spare->next = recording->spares;
        recording->spares = spare;
    }
    spare->worker = worker;
}

void hwt_recording_count_lost_worker(struct recording *recording)
{
    FETCH_ADD(hwt_ledger_head(&recording->ledger)->lost_workers, 1);
}

void hwt_recording_note(struct recording *recording, const char *preface, const hwtally_error *error)
{
    enum { LONGEST_PREFACE = 32 };
    char note[LONGEST_PREFACE + sizeof error->message];
    snprintf(note, sizeof note, "%s%s", preface, error->message);

    struct ledger_process *owner = recording->owner;
    if (!LOAD(owner->note))
        STORE_RELEASE(owner->note, hwt_ledger_add_text(&recording->ledger, note));
}
