/* The one place that opens every way of reading, and sorts the readers into the two paths. */
#include "set/readers.h"

#include "plan/descriptors.h"
#include "read/core_types.h"
#include "read/rusage.h"
#include "read/simulated.h"
#include "read/system_call.h"
#include "sys/usage.h"

/* From here on the reader is told of switches, new counters and the close. */
static void adopt(struct readers *readers, struct reader *reader)
{
    reader->next = readers->all;
    readers->all = reader;
    readers->any_counts_while_off |= reader->way->counts_while_off;
}

/* A nullptr reader is one that found no memory, which the pool has recorded. */
static void append(struct pool *pool, struct reader_list *list, struct reader *reader)
{
    if (!reader)
        return;

    struct reader **added = POOL_APPEND(pool, list->items, list->count);
    if (added)
        *added = reader;
}

/* Without the log, switches can still come from getrusage. Migrations cannot. */
static void do_without_switch_log(struct opening *opening, int refusal)
{
    const struct plan *plan = opening->plan;
    for (size_t i = 0; i < plan->from_switch_log.count; i++) {
        struct slot_item logged = plan->from_switch_log.items[i];
        struct outcome *outcome = &opening->failures->outcomes[logged.slot];

        if (logged.item == PERF_COUNT_SW_CONTEXT_SWITCHES) {
            hwt_outcome_use_rusage(outcome);
            hwt_add_slot_item(opening->pool, &opening->from_rusage, logged.slot, USAGE_SWITCHES);
        } else if (refusal == -EPERM) {
            hwt_outcome_refuse(outcome, hwt_diagnosis(CAUSE_LOCKED_MEMORY));
        } else {
            hwt_outcome_refuse(outcome,
                               hwt_plan_diagnose(plan, opening->pool, plan->refusal, LEVEL_FOR_KERNEL));
        }
    }
}

int hwt_readers_open_switch_log(struct readers *readers, struct opening *opening)
{
    if (opening->plan->from_switch_log.count == 0)
        return 0;
    struct switch_log *log = POOL_ARRAY(opening->pool, struct switch_log, 1);
    if (!log)
        return -ENOMEM;

    int result = hwt_switch_log_open(log, &opening->plan->from_switch_log);
    if (hwt_is_shortage(result))
        return result;
    if (result < 0) {
        do_without_switch_log(opening, result);
        return 0;
    }

    readers->log = log;
    adopt(readers, &log->reader);
    opening->has_switch_log = true;
    return 0;
}

int hwt_readers_start_switch_log(struct readers *readers, const struct opening *opening)
{
    if (!readers->log)
        return 0;
    return hwt_switch_log_start(readers->log, opening->groups->items);
}

/* For a reader that serves both paths, and that is read before any group. */
static void add_to_both_paths(struct readers *readers, struct pool *pool, struct reader *reader)
{
    if (!reader)
        return;

    adopt(readers, reader);
    append(pool, &readers->plain, reader);
    append(pool, &readers->extras, reader);
}

/* Every group can be read by system call. The fast path does so for those that have nothing better. */
static void add_system_calls(struct readers *readers, const struct opening *opening)
{
    struct open_groups *groups = opening->groups;
    for (size_t i = 0; i < groups->first_core; i++) {
        struct reader *reader = nullptr;
        if (i == 0 && readers->log)
            reader = &readers->log->reader;
        else
            reader = hwt_system_call_open(opening->pool, &groups->items[i]);
        append(opening->pool, &readers->plain, reader);

        bool is_tripwires = i == 0 && readers->tripwire.is_open;
        if (!is_tripwires)
            append(opening->pool, &readers->extras, reader);
    }
}

static void add_core_reader(struct readers *readers, struct pool *pool, struct reader *reader)
{
    if (!reader)
        return;

    adopt(readers, reader);
    append(pool, &readers->plain, reader);
    append(pool, &readers->core, reader);
}

static void add_core_system_calls(struct readers *readers, const struct opening *opening)
{
    struct pool *pool = opening->pool;
    struct group *groups = opening->groups->items + opening->groups->first_core;
    size_t count = opening->groups->count - opening->groups->first_core;
    if (opening->plan->spans_core_types) {
        add_core_reader(readers, pool, hwt_core_types_open(pool, opening->plan, groups, count));
        return;
    }

    for (size_t i = 0; i < count; i++)
        add_core_reader(readers, pool, hwt_system_call_open(pool, &groups[i]));
}

static void open_tripwire(struct readers *readers, const struct opening *opening)
{
    int result = hwt_tripwire_open(&readers->tripwire, opening->pool, opening->groups->items, readers->log);
    if (result < 0)
        readers->refusal = result;
    else
        adopt(readers, &readers->tripwire.reader);
}

static void open_registers(struct readers *readers, const struct opening *opening)
{
    struct open_groups *groups = opening->groups;
    int result =
        hwt_registers_open(&readers->registers, opening->pool, groups->items + groups->first_core,
                           groups->count - groups->first_core, readers->core, opening->plan->events.count);
    if (result < 0) {
        readers->refusal = result;
        return;
    }

    adopt(readers, &readers->registers.reader);
    append(opening->pool, &readers->extras, &readers->registers.reader);
}

int hwt_readers_open(struct readers *readers, const struct opening *opening)
{
    const struct plan *plan = opening->plan;
    struct pool *pool = opening->pool;
    readers->has_hardware = opening->groups->first_core < opening->groups->count;
    readers->hardware = POOL_ARRAY(pool, struct reading, plan->events.count);
    if (!readers->hardware || !hwt_tripwire_init(&readers->tripwire, pool, plan->events.count))
        return -ENOMEM;

    /* From the dearest way to the cheapest, so that the cheap ones count least of the others. */
    if (opening->from_rusage.count)
        add_to_both_paths(readers, pool,
                          hwt_rusage_open(pool, opening->from_rusage, &plan->target, opening->failures));
    if (opening->with_tripwire)
        open_tripwire(readers, opening);
    add_system_calls(readers, opening);
    if (readers->has_hardware)
        add_core_system_calls(readers, opening);
    if (readers->has_hardware && plan->registers_readable)
        open_registers(readers, opening);
    if (plan->from_simulator.count)
        add_core_reader(readers, pool, hwt_simulated_open(pool, plan, opening->failures->outcomes));

    readers->has_extras = readers->extras.count > 0 || readers->has_hardware;
    if (readers->tripwire.is_open || readers->registers.is_open)
        readers->fast_thread = hwt_thread_token;
    return pool->failed ? -ENOMEM : 0;
}

void hwt_readers_switched(struct readers *readers)
{
    for (struct reader *reader = readers->all; reader; reader = reader->next)
        if (reader->way->switched)
            reader->way->switched(reader);
}

/* The mapped pages are the fast thread's to change. If another thread got here, or a signal handler did in
 * the middle of a read, the set takes the plain path from now on. */
void hwt_readers_map_again(struct readers *readers)
{
    bool is_mapped = LOAD(readers->fast_thread) == hwt_thread_token && !LOAD(readers->fast_path_busy);
    for (struct reader *reader = readers->all; reader && is_mapped; reader = reader->next)
        if (reader->way->map_again)
            is_mapped = reader->way->map_again(reader) == 0;

    if (!is_mapped)
        hwt_give_up_fast_path(readers);
}

void hwt_readers_close(struct readers *readers)
{
    for (struct reader *reader = readers->all; reader; reader = reader->next)
        if (reader->way->close)
            reader->way->close(reader);
}

/* Adds to `text` the name of each way in the list that it lacks, from the cheapest to the dearest. */
static const char *add_names(struct pool *pool, const char *text, struct reader_list list)
{
    for (size_t i = list.count; i-- > 0;) {
        const char *name = list.items[i]->way->name;
        if (!*text)
            text = name;
        else if (!strstr(text, name))
            text = hwt_pool_text(pool, "%s + %s", text, name);
    }
    return text;
}

struct read_path hwt_readers_describe(const struct readers *readers, struct pool *pool)
{
    struct read_path path = {.text = "",
                             .has_tripwire = readers->tripwire.is_open,
                             .hardware_needs_system_call =
                                 readers->has_hardware && !readers->registers.is_open,
                             .refusal = readers->refusal};

    if (hwt_has_fast_path(readers)) {
        if (path.has_tripwire)
            path.text = readers->tripwire.reader.way->name;
        if (path.hardware_needs_system_call)
            path.text = add_names(pool, path.text, readers->core);
        path.text = add_names(pool, path.text, readers->extras);
    } else {
        path.text = add_names(pool, path.text, readers->plain);
    }

    if (!*path.text)
        path.text = "none";
    return path;
}
