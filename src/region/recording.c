#include "region/recording.h"

#include "region/lock.h"
#include "region/roster.h"
#include "sys/process.h"
#include "sys/seccomp.h"

/* What a thread may count changes with its user and its seccomp filters, so there is a plan for each case. */
struct cached_plan {
    struct cached_plan *next;
    struct plan *plan;
    int user;
    enum cause without_perf;
};

struct recording *hwt_recording;
uint64_t hwt_recording_number;

/* An owner that has called exec carries on with its program. Any other process starts one. */
static ledger_offset enrol_as_owner(struct ledger *ledger)
{
    ledger_offset earlier = hwt_roster_find_self(ledger);
    struct ledger_process *process = hwt_roster_at(ledger, earlier);
    if (process && process->program == earlier) {
        STORE(process->has_session, false);
        return earlier;
    }
    hwt_roster_set_stage(process, STAGE_DONE);
    return hwt_roster_add(ledger, 0);
}

int hwt_recording_begin(const struct ledger *ledger)
{
    static uint64_t recordings;
    struct recording fresh = {.ledger_is_private = !ledger, .references = 1, .number = ++recordings};
    if (ledger)
        fresh.ledger = *ledger;
    int result = ledger ? 0 : hwt_ledger_create(&fresh.ledger);
    if (result < 0)
        return result;

    fresh.program = fresh.process = enrol_as_owner(&fresh.ledger);
    fresh.owner = hwt_roster_at(&fresh.ledger, fresh.program);
    struct recording *recording = fresh.owner ? POOL_ARRAY(&fresh.pool, struct recording, 1) : NULL;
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
    STORE(hwt_recording, NULL);
}

void hwt_recording_release(struct recording *recording)
{
    if (--recording->references > 0)
        return;
    for (const struct cached_plan *kept = recording->plans; kept; kept = kept->next)
        hwt_plan_free(kept->plan);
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
    recording->spares = NULL;
    recording->recorded = NULL;
    recording->threads_seen = 0;
    /* Another thread of the parent may have been halfway through an allocation. */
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
    return process ? hwt_ledger_add_worker(&recording->ledger, process, kind, set) : NULL;
}

void hwt_recording_count_lost_worker(struct recording *recording)
{
    FETCH_ADD(hwt_ledger_head(&recording->ledger)->lost_workers, 1);
}

void hwt_recording_note(struct recording *recording, const hwtally_error *error)
{
    char note[sizeof error->message + 64];
    snprintf(note, sizeof note, "Only time was measured: %s", error->message);
    struct ledger_process *owner = recording->owner;
    if (!LOAD(owner->note))
        STORE_RELEASE(owner->note, hwt_ledger_add_text(&recording->ledger, note));
}

void hwt_recording_parse_ahead(struct recording *recording, const char *events)
{
    struct pool pool = {0};
    struct parsed_events *parsed = POOL_ARRAY(&pool, struct parsed_events, 1);
    if (!parsed)
        return;
    parsed->text = hwt_pool_copy(&pool, events);
    parsed->definitions = hwt_definitions_version();
    parsed->list.pool = pool;
    hwt_parse_events(&parsed->list, events, &parsed->error);

    /* Once there is a plan, it may be using the list that is there. */
    struct parsed_events *unused = parsed;
    hwt_lock(RECORDING_LOCK);
    if (!recording->plans && !parsed->list.pool.failed) {
        unused = recording->parsed;
        STORE_RELEASE(recording->parsed, parsed);
    }
    hwt_unlock(RECORDING_LOCK);
    if (unused)
        hwt_pool_free(&unused->list.pool);
}

static int plan_settled_events(const struct recording *recording, enum cause without_perf, struct plan **plan,
                               hwtally_error *error)
{
    const struct parsed_events *parsed = recording->parsed;
    if (!parsed || strcmp(parsed->text, recording->region_events) != 0 ||
        parsed->definitions != hwt_definitions_version())
        return hwt_plan(recording->region_events, &(hwtally_options){0}, without_perf, plan, error);
    *error = parsed->error;
    return error->code ? -error->code : hwt_plan_parsed(&parsed->list, without_perf, plan, error);
}

static int make_plan(struct recording *recording, enum cause without_perf, struct plan **plan)
{
    hwtally_error error;
    int result = plan_settled_events(recording, without_perf, plan, &error);
    if (result == 0 || result == -EMFILE || result == -ENOMEM)
        return result;
    hwt_recording_note(recording, &error);
    return hwt_plan("duration_time", &(hwtally_options){0}, without_perf, plan, NULL);
}

static int open_planned(struct recording *recording, enum cause without_perf, size_t most_descriptors,
                        hwtally_counters **set)
{
    int user = hwt_sys_user_id();
    struct cached_plan *kept = recording->plans;
    while (kept && (kept->user != user || kept->without_perf != without_perf))
        kept = kept->next;

    if (!kept) {
        kept = POOL_ARRAY(&recording->pool, struct cached_plan, 1);
        if (!kept)
            return -ENOMEM;
        *kept = (struct cached_plan){.next = recording->plans, .user = user, .without_perf = without_perf};
        int result = make_plan(recording, without_perf, &kept->plan);
        if (result < 0)
            return result;
        STORE_RELEASE(recording->plans, kept);
    }
    return hwt_set_open(kept->plan, most_descriptors, set, NULL);
}

/* Regions are opened behind the program's back, so they take a quarter of the limit at most, and nothing from
 * a program that has less than a quarter left. */
int hwt_recording_open_set(struct recording *recording, hwtally_counters **set)
{
    if (hwt_sys_perf_is_lethal())
        return open_planned(recording, CAUSE_LETHAL_SECCOMP, 0, set);

    uint64_t limit = hwt_sys_descriptor_limit();
    bool can_spare = limit >= 4 && hwt_sys_next_descriptor() < limit - limit / 4;
    int result = can_spare ? open_planned(recording, CAUSE_NONE, (size_t)(limit / 4), set) : -EMFILE;
    if (result == 0 || result == -ENOMEM)
        return result;
    return open_planned(recording, CAUSE_DESCRIPTORS, 0, set);
}
