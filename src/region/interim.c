/* The file's name, and a lock for it, are in the owner's record, where every process of the program sees
 * them. */
#include "region/interim.h"

#include "format/result_view.h"
#include "region/collect.h"
#include "region/roster.h"
#include "region/settings.h"
#include "sys/process.h"

/* Every worker's exit pays for writing the whole file, so a program with more entries gets none. */
enum { MOST_ENTRIES = 256 };

/* After PATIENCE_US it goes ahead without the lock, whose holder must have been killed or stopped. */
static void lock_interim(struct ledger_process *owner)
{
    enum { PATIENCE_US = 1000000, NAP_US = 200 };

    for (int waited_us = 0;; waited_us += NAP_US) {
        bool was_held = __atomic_exchange_n(&owner->interim_lock, 1, __ATOMIC_SEQ_CST);
        if (!was_held || waited_us >= PATIENCE_US)
            return;
        hwt_sys_nap(NAP_US);
    }
}

static void unlock_interim(struct ledger_process *owner)
{
    STORE_RELEASE(owner->interim_lock, 0);
}

/* The sum changes with every marker of the program. False if the program has too many entries. */
static bool sum_states(struct ledger *ledger, ledger_offset program, uint32_t *sum)
{
    size_t entries = 0;
    for (struct worker_walk walk = {}; hwt_ledger_next_worker(ledger, &walk);) {
        const struct ledger_process *process = hwt_roster_at(ledger, walk.worker->process);
        if (!process || process->program != program)
            continue;

        const struct ledger_entry *entry =
            hwt_ledger_next_entry(ledger, walk.worker, walk.reading_count, nullptr);
        while (entry) {
            entries++;
            if (entries > MOST_ENTRIES)
                return false;

            *sum += (uint32_t)LOAD(entry->state);
            entry = hwt_ledger_next_entry(ledger, walk.worker, walk.reading_count, entry);
        }
    }
    return true;
}

static bool has_file(const struct ledger_process *owner)
{
    return owner->interim_pid != 0;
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
    if (!has_file(owner))
        return;

    struct pool pool = {};
    struct output output = output_of(owner, &pool);
    if (!pool.failed && hwt_output_is_replaced(&output))
        hwt_sys_remove_file(output.path);

    owner->interim_pid = 0;
    hwt_pool_free(&pool);
}

/* Creates it empty, under a free name with this process's pid. False if the output is a stream, or on
 * failure. */
static bool create_file(struct ledger_process *owner, struct pool *pool)
{
    int pid = hwt_sys_process_id();
    struct output output = hwt_settings_further_output(pool, pid);
    if (!hwt_output_is_replaced(&output))
        return false;

    int number = hwt_sys_claim_free_name(pool, &output.path);
    if (number < 0)
        return false;

    owner->interim_pid = pid;
    owner->interim_number = (uint32_t)number;
    return true;
}

static bool replace_file(const struct ledger_process *owner, struct document *document)
{
    struct output output = output_of(owner, &document->pool);
    struct view view = hwt_result_view(document);
    if (document->pool.failed || !hwt_output_is_replaced(&output))
        return false;

    return hwt_output_write(&output, &view, nullptr) == 0;
}

static bool write_document(struct ledger_process *owner, struct document *document)
{
    if (!document->further.count || document->pool.failed)
        return false;
    if (has_file(owner))
        return replace_file(owner, document);

    if (!create_file(owner, &document->pool))
        return false;
    bool written = replace_file(owner, document);
    if (!written)
        remove_file(owner);
    return written;
}

static bool collect_and_write(struct recording *recording)
{
    struct document document;
    hwt_document_begin(&document);
    hwt_collect(&recording->ledger, recording->program, PEEK_AT_NEW, &document);
    hwt_document_note(&document,
                      "This is an interim report: the program was still running when it was written.");

    bool written = write_document(recording->owner, &document);
    hwt_pool_free(&document.pool);
    return written;
}

void hwt_interim_write(struct recording *recording)
{
    /* An open session would count the writing as the program's work. */
    struct ledger_process *owner = recording->owner;
    if (LOAD(owner->has_session))
        return;

    uint32_t sum = 0;
    if (!sum_states(&recording->ledger, recording->program, &sum))
        return;
    if (sum == LOAD(owner->interim_states))
        return;

    /* Look for the ancestor again under the lock. If it has left meanwhile, its report has these calls, and
     * it may have removed the interim file already, so a new one would stay for good. */
    lock_interim(owner);
    if (hwt_roster_has_reporter(&recording->ledger, recording->ancestor) && collect_and_write(recording))
        STORE(owner->interim_states, sum);
    unlock_interim(owner);
}

void hwt_interim_remove(struct ledger_process *owner)
{
    lock_interim(owner);
    remove_file(owner);
    unlock_interim(owner);
}
