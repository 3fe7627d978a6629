/* A ledger is opened through /proc/PID/fd, which the kernel lets only the process's own user and root look
 * into. There is no other way to it from outside. */
#include "stat_attach.h"

#include "region/roster.h"
#include "sys/descriptors.h"
#include "sys/process.h"

static bool is_attached(const struct attached *attached, const struct ledger *ledger)
{
    for (size_t i = 0; i < attached->selection_count; i++)
        if (attached->selections[i].ledger->mapping.inode == ledger->mapping.inode)
            return true;
    return false;
}

static int keep_ledger(struct attached *attached, const struct ledger *ledger)
{
    struct ledger *kept = POOL_ARRAY(&attached->pool, struct ledger, 1);
    if (!kept || !POOL_APPEND(&attached->pool, attached->selections, attached->selection_count))
        return -ENOMEM;

    *kept = *ledger;
    attached->selections[attached->selection_count - 1] =
        (struct selection){.ledger = kept,
                           .program = ALL_PROGRAMS,
                           .families = attached->processes,
                           .family_count = attached->pids.count};
    return 0;
}

/* -EPROTO for a ledger with another layout. */
static int add_ledger(struct attached *attached, const char *path)
{
    struct ledger ledger = {};
    int result = hwt_sys_map_path(path, 0, &ledger.mapping);
    if (result < 0)
        return result;

    bool is_new = !is_attached(attached, &ledger);
    if (is_new)
        result = hwt_ledger_is_valid(&ledger) ? keep_ledger(attached, &ledger) : -EPROTO;
    if (!is_new || result < 0)
        hwt_ledger_unmap(&ledger, true);
    return result;
}

/* 0 if the process has a ledger, and -ENOENT if it has none. */
static int add_ledgers_of(struct attached *attached, unsigned pid)
{
    struct pool pool = {};
    struct names numbers = hwt_sys_list_shared(&pool, (int)pid);

    int result = -ENOENT;
    for (size_t i = 0; i < numbers.count; i++) {
        int added = add_ledger(attached, hwt_pool_text(&pool, "/proc/%u/fd/%s", pid, numbers.items[i]));
        if (result < 0)
            result = added;
    }

    hwt_pool_free(&pool);
    return result;
}

static int explain(struct pool *pool, unsigned pid, int result, hwtally_error *error)
{
    if (!hwt_sys_task_is_alive((int)pid))
        return FAIL(error, ESRCH, "there is no process %u", pid);
    if (result == -EPROTO)
        return FAIL(error, EPROTO,
                    "process %u has another release of the library; use that release's hwtally", pid);
    if (result != -ENOENT)
        return FAIL(error, -result, "cannot open the regions of process %u: %s", pid, strerror(-result));

    /* Whoever may follow this link may follow those of its descriptors. */
    int directory = hwt_sys_open_directory(hwt_pool_text(pool, "/proc/%u/root", pid));
    if (directory == -EACCES || directory == -EPERM)
        return FAIL(error, EACCES,
                    "the regions of process %u are not this user's to read; only its own user and "
                    "root may, and only root if it is setuid or not dumpable",
                    pid);
    if (directory >= 0)
        hwt_sys_close(directory);

    return FAIL(error, ENOENT,
                "the regions of process %u are not awake, or it has closed their descriptor; start it "
                "with HWTALLY_OUTPUT set, which may be /dev/null",
                pid);
}

int stat_attach(struct attached *attached, struct numbers pids, hwtally_error *error)
{
    attached->pids = pids;
    attached->processes = POOL_ARRAY(&attached->pool, struct process_identity, pids.count);
    if (!attached->processes)
        return OUT_OF_MEMORY(error);

    for (size_t i = 0; i < pids.count; i++) {
        attached->processes[i] = hwt_sys_identity_of((int)pids.items[i]);
        int result = add_ledgers_of(attached, pids.items[i]);
        if (result < 0)
            return explain(&attached->pool, pids.items[i], result, error);
    }
    return 0;
}

static bool is_marking(const struct attached *attached, struct process_identity process)
{
    for (size_t i = 0; i < attached->selection_count; i++)
        for (struct roster_walk walk = {}; hwt_roster_next(attached->selections[i].ledger, &walk);)
            if (hwt_same_process(walk.process->identity, process) &&
                hwt_roster_stage(walk.process) == STAGE_MARKING)
                return true;
    return false;
}

void stat_attach_again(struct attached *attached)
{
    /* A process may have very many descriptors, so they are looked through only when there is reason to. */
    for (size_t i = 0; i < attached->pids.count; i++)
        if (!is_marking(attached, attached->processes[i]))
            add_ledgers_of(attached, attached->pids.items[i]);
}

void stat_detach(struct attached *attached)
{
    for (size_t i = 0; i < attached->selection_count; i++)
        hwt_ledger_unmap(attached->selections[i].ledger, true);
    hwt_pool_free(&attached->pool);
}
