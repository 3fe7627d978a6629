#include "region/interim.h"

#include "format/result_view.h"
#include "region/collect.h"
#include "region/roster.h"
#include "region/settings.h"
#include "sys/process.h"

/* Every worker's exit pays for the whole file, so a large program goes without. */
enum { MOST_ENTRIES = 256 };

/* A holder that takes longer than this has been killed or stopped. */
static void lock_interim(struct ledger_process *owner)
{
    enum { PATIENCE_US = 1000000, NAP_US = 200 };
    for (int waited = 0;
         __atomic_exchange_n(&owner->interim_lock, 1, __ATOMIC_SEQ_CST) && waited < PATIENCE_US;
         waited += NAP_US)
        hwt_sys_nap(NAP_US);
}

static void unlock_interim(struct ledger_process *owner)
{
    STORE_RELEASE(owner->interim_lock, 0);
}

/* False if the program has too many entries. */
static bool sum_begins_and_ends(struct ledger *ledger, ledger_offset program, uint32_t *sum)
{
    size_t entries = 0;
    for (struct worker_walk walk = {0}; hwt_ledger_next_worker(ledger, &walk);) {
        const struct ledger_process *process = hwt_roster_at(ledger, walk.worker->process);
        if (!process || process->program != program)
            continue;
        for (const struct ledger_entry *entry = NULL;
             (entry = hwt_ledger_next_entry(ledger, walk.worker, walk.event_count, entry));) {
            if (++entries > MOST_ENTRIES)
                return false;
            *sum += (uint32_t)LOAD(entry->begins_and_ends);
        }
    }
    return true;
}

static struct output output_of(const struct ledger_process *owner, struct pool *pool)
{
    struct output output = hwt_settings_further_output(pool, owner->interim_pid);
    output.clash.action = REPLACE_OLD;
    if (output.path && owner->interim_number > 1)
        output.path = hwt_numbered_path(pool, output.path, owner->interim_number);
    return output;
}

static void remove_file(struct ledger_process *owner)
{
    if (!owner->interim_pid)
        return;
    struct pool pool = {0};
    struct output output = output_of(owner, &pool);
    if (!pool.failed && hwt_output_is_replaced(&output))
        hwt_sys_remove_file(output.path);
    owner->interim_pid = 0;
    hwt_pool_free(&pool);
}

static bool take_name(struct ledger_process *owner, struct pool *pool)
{
    int pid = hwt_sys_process_id();
    struct output output = hwt_settings_further_output(pool, pid);
    int number = hwt_output_is_replaced(&output) ? hwt_sys_claim_free_name(pool, &output.path) : -1;
    if (number < 0)
        return false;
    owner->interim_pid = pid;
    owner->interim_number = (uint32_t)number;
    return true;
}

static bool write_file(struct recording *recording, struct ledger_process *owner)
{
    struct document document;
    hwt_document_begin(&document);
    hwt_collect(&recording->ledger, recording->program, PEEK_AT_NEW, &document);
    hwt_document_note(&document,
                      "This is an interim report: the program was still running when it was written.");

    bool is_first = !owner->interim_pid;
    bool written = false;
    if (document.further.count && !document.pool.failed && (!is_first || take_name(owner, &document.pool))) {
        struct output output = output_of(owner, &document.pool);
        struct view view = hwt_result_view(&document);
        written = !document.pool.failed && hwt_output_is_replaced(&output) &&
                  hwt_output_write(&output, &view, NULL) == 0;
        if (is_first && !written)
            remove_file(owner);
    }
    hwt_pool_free(&document.pool);
    return written;
}

void hwt_interim_write(struct recording *recording)
{
    /* An open session would count the writing as the program's work. */
    struct ledger_process *owner = recording->owner;
    uint32_t begins_and_ends = 0;
    if (LOAD(owner->has_session) ||
        !sum_begins_and_ends(&recording->ledger, recording->program, &begins_and_ends) ||
        begins_and_ends == LOAD(owner->interim_begins_and_ends))
        return;

    /* An ancestor that has left meanwhile has these calls, and may have been past the removal already. */
    lock_interim(owner);
    if (hwt_roster_has_reporter(&recording->ledger, recording->ancestor) && write_file(recording, owner))
        STORE(owner->interim_begins_and_ends, begins_and_ends);
    unlock_interim(owner);
}

void hwt_interim_remove(struct ledger_process *owner)
{
    lock_interim(owner);
    remove_file(owner);
    unlock_interim(owner);
}
