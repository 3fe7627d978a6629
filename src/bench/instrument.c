/* Drives either a counter set and the clock, or the simulated PMU. It also notices when other threads or
 * children are doing work that a set for one thread would miss. */
#include "bench/instrument.h"

#include "result/from_set.h"
#include "sys/clock.h"
#include "sys/process.h"
#include "sys/simulator.h"
#include "sys/usage.h"

int hwt_instrument_set_scope(struct instrument *instrument, bool whole_process, hwtally_error *error)
{
    if (instrument->set && instrument->whole_process == whole_process)
        return 0;

    hwtally_error cause;
    hwtally_counters *set =
        hwtally_open(instrument->events, whole_process ? HWTALLY_PROCESS : HWTALLY_THREAD, &cause);
    if (!set)
        return FAIL(error, cause.code, "%s", cause.message);

    hwtally_close(instrument->set);
    instrument->set = set;
    instrument->whole_process = whole_process;

    /* Only to note what other threads have used so far, which the next check must not count. */
    hwt_instrument_misses_threads(instrument);
    return 0;
}

int hwt_instrument_open(struct instrument *instrument, const char *events, hwtally_error *error)
{
    *instrument = (struct instrument){.mode = INSTRUMENT_COUNTERS, .events = events};
    return hwt_instrument_set_scope(instrument, false, error);
}

void hwt_instrument_close(struct instrument *instrument)
{
    hwtally_close(instrument->set);
}

static int64_t cpu_ns_of(enum usage_of whom)
{
    struct usage usage = {};
    hwt_sys_usage(whom, &usage);
    return (int64_t)usage.items[USAGE_CPU_NS];
}

bool hwt_instrument_misses_threads(struct instrument *instrument)
{
    /* A thread that has just been joined can still be charged for its exit. */
    enum { SLACK_NS = 20000 };
    if (instrument->whole_process)
        return false;

    /* This thread's time runs on between the readings, by a lot if it is interrupted. Reading it on both
     * sides gives bounds for the others' time. */
    int64_t reaped_ns = cpu_ns_of(USAGE_OF_REAPED_CHILDREN);
    int64_t thread_before_ns = cpu_ns_of(USAGE_OF_THREAD);
    int64_t all_ns = cpu_ns_of(USAGE_OF_PROCESS) + reaped_ns;
    int64_t least_ns = all_ns - cpu_ns_of(USAGE_OF_THREAD);
    int64_t most_ns = all_ns - thread_before_ns;

    bool grew = least_ns > instrument->others_cpu_ns + SLACK_NS;
    if (grew || most_ns < instrument->others_cpu_ns)
        instrument->others_cpu_ns = most_ns;
    return grew || hwt_sys_has_other_threads();
}

void hwt_instrument_begin_batch(struct instrument *instrument)
{
    instrument->wall_ns = 0;
    instrument->intervals = 0;
    hwtally_reset(instrument->set);
}

/* The clock is read after the counters start and before they pause, so that wall time never includes their
 * system calls. */
void hwt_instrument_resume(struct instrument *instrument)
{
    if (instrument->running)
        return;

    instrument->running = true;
    instrument->intervals++;
    if (instrument->mode != INSTRUMENT_COUNTERS) {
        hwt_sys_ask_simulator(SIM_SET_PAUSED, instrument->mode == INSTRUMENT_OFF, 0);
        return;
    }

    hwtally_start(instrument->set);
    instrument->wall_ns -= hwt_sys_now();
}

void hwt_instrument_pause(struct instrument *instrument)
{
    if (!instrument->running)
        return;

    instrument->running = false;
    if (instrument->mode != INSTRUMENT_COUNTERS) {
        hwt_sys_ask_simulator(SIM_SET_PAUSED, true, 0);
        return;
    }

    instrument->wall_ns += hwt_sys_now();
    hwtally_pause(instrument->set);
}

bool hwt_instrument_has_slept(struct instrument *instrument)
{
    uint64_t before = instrument->sleeps;
    instrument->sleeps = hwt_sys_sleeps();
    return instrument->sleeps != before;
}

/* One thread's CPU time can exceed its wall time only by the harness's own work around the clock reads. If it
 * falls short although the thread never slept, another task had the CPU, which is no cost of the body's. */
static void reconcile_times(struct instrument *instrument, struct figure *wall, struct figure *cpu)
{
    if (cpu->value >= wall->value)
        cpu->value = wall->value;
    else if (cpu->status == HWTALLY_COUNTED && !hwt_instrument_has_slept(instrument))
        wall->value = cpu->value;
}

void hwt_instrument_read_batch(struct instrument *instrument, struct pool *pool, struct result *result)
{
    /* Under `stat --sim` the set has no duration, and the batch must have none either. */
    hwt_result_read(pool, result, instrument->set);
    if (!hwt_has_value(&result->duration))
        return;

    result->duration = hwt_duration_of(instrument->wall_ns);
    for (size_t i = 0; i < result->figure_count && !instrument->whole_process; i++)
        if (hwt_has_value(&result->figures[i]) && result->figures[i].quantity.role == ROLE_CPU_TIME)
            reconcile_times(instrument, &result->duration, &result->figures[i]);
}
