#include "bench/instrument.h"

#include "result/from_set.h"
#include "set/set.h"
#include "sys/clock.h"
#include "sys/process.h"
#include "sys/usage.h"

#include <valgrind/callgrind.h>

int hwt_instrument_set_scope(struct instrument *instrument, bool whole_process, hwtally_error *error)
{
    if (instrument->simulated || (instrument->set && instrument->whole_process == whole_process))
        return 0;
    hwtally_error cause;
    hwtally_counters *set =
        hwtally_open(instrument->events, whole_process ? HWTALLY_PROCESS : HWTALLY_THREAD, &cause);
    if (!set)
        return FAIL(error, cause.code, "%s", cause.message);
    /* Not in the background, where the closing thread would pass for one of a benchmark's. */
    if (instrument->set)
        hwt_set_close(instrument->set, false);
    instrument->set = set;
    instrument->whole_process = whole_process;
    hwt_instrument_misses_threads(instrument);
    return 0;
}

int hwt_instrument_open(struct instrument *instrument, const char *events, const char *simulation_directory,
                        hwtally_error *error)
{
    *instrument = (struct instrument){.events = events, .simulated = simulation_directory != NULL};
    if (!instrument->simulated)
        return hwt_instrument_set_scope(instrument, false, error);
    /* Callgrind collects from the start; from here on it does so only while we say. */
    CALLGRIND_TOGGLE_COLLECT;
    return hwt_simulation_prepare(&instrument->simulation, events, simulation_directory, error);
}

void hwt_instrument_close(struct instrument *instrument)
{
    if (instrument->set)
        hwt_set_close(instrument->set, false);
    hwt_simulation_free(&instrument->simulation);
}

bool hwt_instrument_misses_threads(struct instrument *instrument)
{
    /* The process's clock is read after the thread's, and so is a little ahead of it. */
    enum { SLACK_NS = 20000 };
    if (instrument->simulated || instrument->whole_process)
        return false;
    struct usage usages[3] = {0};
    for (enum usage_of whom = USAGE_OF_THREAD; whom <= USAGE_OF_REAPED_CHILDREN; whom++)
        hwt_sys_usage(whom, &usages[whom]);
    uint64_t others = usages[USAGE_OF_PROCESS].items[USAGE_CPU_NS] -
                      usages[USAGE_OF_THREAD].items[USAGE_CPU_NS] +
                      usages[USAGE_OF_REAPED_CHILDREN].items[USAGE_CPU_NS];
    bool grew = others > instrument->others_cpu_ns + SLACK_NS;
    if (grew || others < instrument->others_cpu_ns)
        instrument->others_cpu_ns = others;
    return grew || hwt_sys_has_other_threads();
}

void hwt_instrument_begin_batch(struct instrument *instrument)
{
    instrument->wall_ns = 0;
    instrument->intervals = 0;
    if (instrument->simulated)
        CALLGRIND_ZERO_STATS;
    else
        hwtally_reset(instrument->set);
}

/* The clock is read inside the counters, so that it never includes a system call of theirs. */
void hwt_instrument_resume(struct instrument *instrument)
{
    if (instrument->running)
        return;
    instrument->running = true;
    instrument->intervals++;
    if (instrument->simulated) {
        CALLGRIND_TOGGLE_COLLECT;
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
    if (instrument->simulated) {
        CALLGRIND_TOGGLE_COLLECT;
        return;
    }
    instrument->wall_ns += hwt_sys_now();
    hwtally_pause(instrument->set);
}

void hwt_instrument_take(struct instrument *instrument, struct pool *pool, struct result *result)
{
    if (!instrument->simulated) {
        hwt_result_read(pool, result, instrument->set);
        result->duration = hwt_duration_of(instrument->wall_ns);
        return;
    }
    CALLGRIND_DUMP_STATS;
    pool->failed |= hwt_simulation_collect(&instrument->simulation) < 0 || instrument->simulation.dumps == 0;
    hwt_simulation_take(&instrument->simulation, pool, result);
}
