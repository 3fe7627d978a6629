#include "region/recording.h"

#include "sys/process.h"

#include <pthread.h>
#include <search.h>

int hwtally_regions_awake_;
struct recording *hwt_recording;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state;
static THREAD_LOCAL bool locked_here;

/* Opening counters reads files, and a thread cancelled there would keep the lock for ever. */
void hwt_recording_lock(void)
{
    int state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    locked_here = true;
    pthread_mutex_lock(&lock);
    cancel_state = state;
}

void hwt_recording_unlock(void)
{
    int state = cancel_state;
    pthread_mutex_unlock(&lock);
    locked_here = false;
    pthread_setcancelstate(state, &state);
}

bool hwt_recording_is_locked_here(void)
{
    return locked_here;
}

int hwt_recording_begin(const char *ledger_to_join)
{
    static uint64_t recordings;
    if (hwt_recording)
        return 0;
    struct pool pool = {0};
    struct recording *recording = POOL_ARRAY(&pool, struct recording, 1);
    if (!recording)
        return -ENOMEM;
    *recording = (struct recording){
        .references = 1, .number = ++recordings, .owner = hwt_sys_process_id(), .pool = pool};
    int result = ledger_to_join ? hwt_ledger_join(&recording->ledger, ledger_to_join)
                                : hwt_ledger_create(&recording->ledger, NULL);
    if (result < 0) {
        hwt_pool_free(&pool);
        return result;
    }
    STORE_RELEASE(hwt_recording, recording);
    STORE(hwtally_regions_awake_, 1);
    return 0;
}

static void forget_plans(struct recording *recording)
{
    for (size_t i = 0; i < LENGTH(recording->plans); i++) {
        hwt_plan_free(recording->plans[i]);
        recording->plans[i] = NULL;
    }
}

void hwt_recording_release(struct recording *recording)
{
    if (--recording->references > 0)
        return;
    forget_plans(recording);
    tdestroy(recording->recorded, hwt_leave_to_the_pool);
    hwt_sys_unmap(&recording->ledger.mapping);
    hwt_pool_free(&recording->pool);
}

void hwt_recording_end(void)
{
    struct recording *recording = hwt_recording;
    STORE(hwtally_regions_awake_, 0);
    STORE_RELEASE(hwt_recording, NULL);
    if (recording)
        hwt_recording_release(recording);
}

void hwt_recording_after_fork(void)
{
    if (!hwt_recording)
        return;
    forget_plans(hwt_recording);
    hwt_recording->spares = NULL;
    hwt_recording->threads_seen = 0;
}

void hwt_recording_note(struct recording *recording, const hwtally_error *error)
{
    char note[sizeof error->message + 64];
    snprintf(note, sizeof note, "Only time was measured: %s", error->message);
    struct ledger_head *head = hwt_ledger_head(&recording->ledger);
    if (!LOAD(head->note))
        STORE_RELEASE(head->note, hwt_ledger_add_text(&recording->ledger, note));
}

static int plan_for_threads(struct recording *recording, bool with_perf)
{
    struct plan **plan = &recording->plans[!with_perf];
    if (*plan)
        return 0;
    enum cause without_perf = with_perf ? CAUSE_NONE : CAUSE_DESCRIPTORS;
    hwtally_error error;
    int result = hwt_plan(recording->region_events, &(hwtally_options){0}, without_perf, plan, &error);
    if (result == 0 || result == -EMFILE || result == -ENOMEM)
        return result;
    hwt_recording_note(recording, &error);
    return hwt_plan("duration_time", &(hwtally_options){0}, without_perf, plan, NULL);
}

/* Regions are opened behind the program's back, so they take a quarter of the limit at most, and nothing from
 * a program that has less than a quarter left. */
int hwt_recording_open_set(struct recording *recording, hwtally_counters **set)
{
    uint64_t limit = hwt_sys_descriptor_limit();
    bool can_spare = limit >= 4 && hwt_sys_next_descriptor() < limit - limit / 4;
    int result = can_spare ? plan_for_threads(recording, true) : -EMFILE;
    if (result == 0)
        result = hwt_set_open(recording->plans[0], (size_t)(limit / 4), set, NULL);
    if (result == 0 || result == -ENOMEM)
        return result;
    result = plan_for_threads(recording, false);
    return result < 0 ? result : hwt_set_open(recording->plans[1], 0, set, NULL);
}
