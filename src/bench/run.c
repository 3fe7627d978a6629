#include "bench/run.h"

enum { STACK_SIZE = 64 << 20 };

/* makecontext cannot pass a pointer. */
static bench_run *starting;

static void enter(void)
{
    bench_run *run = starting;
    run->benchmark->entry(run, run->benchmark->size);
    hwt_instrument_pause(run->instrument);
    run->returned = true;
}

uint64_t hwtally_bench_next_(bench_run *run)
{
    hwt_instrument_pause(run->instrument);
    if (run->ordered == 0 || run->failure[0])
        return 0;
    swapcontext(&run->own, &run->harness);
    uint64_t iterations = run->ordered;
    if (iterations == 0)
        return 0;
    hwt_instrument_begin_batch(run->instrument);
    hwt_instrument_resume(run->instrument);
    return iterations;
}

void hwtally_bench_pause_(bench_run *run)
{
    hwt_instrument_pause(run->instrument);
}

void hwtally_bench_resume_(bench_run *run)
{
    hwt_instrument_resume(run->instrument);
}

void hwtally_bench_items_(bench_run *run, double items)
{
    run->items = items;
}

void hwtally_bench_bytes_(bench_run *run, double bytes)
{
    run->bytes = bytes;
}

void hwtally_bench_fail_(bench_run *run, const char *message)
{
    snprintf(run->failure, sizeof run->failure, "%s", message && *message ? message : "it gave no reason");
}

static int switch_to(bench_run *run, uint64_t iterations, hwtally_error *error)
{
    run->ordered = iterations;
    swapcontext(&run->harness, &run->own);
    if (run->failure[0])
        return FAIL(error, ECANCELED, "%.200s failed: %s", run->benchmark->name, run->failure);
    if (run->returned && iterations)
        return FAIL(error, ECANCELED, "%.200s must run `while (hwtally_bench_loop(bench))` to its end",
                    run->benchmark->name);
    return 0;
}

int hwt_run_begin(bench_run *run, const struct benchmark *benchmark, struct instrument *instrument,
                  hwtally_error *error)
{
    *run = (bench_run){.benchmark = benchmark, .instrument = instrument, .returned = true};
    if (hwt_sys_map_stack(STACK_SIZE, &run->stack) < 0)
        return OUT_OF_MEMORY(error);
    getcontext(&run->own);
    run->own.uc_stack = (stack_t){.ss_sp = run->stack.bytes, .ss_size = run->stack.size};
    run->own.uc_link = &run->harness;
    makecontext(&run->own, enter, 0);
    run->returned = false;
    starting = run;
    int result = switch_to(run, 1, error);
    starting = NULL;
    return result;
}

int hwt_run_batch(bench_run *run, uint64_t iterations, struct pool *pool, struct result *totals,
                  hwtally_error *error)
{
    int result = switch_to(run, iterations, error);
    if (result < 0)
        return result;
    *totals = hwt_result_named(pool, RESULT_BENCHMARK, run->benchmark->name);
    hwt_instrument_take(run->instrument, pool, totals);
    totals->calls = iterations;
    return pool->failed
               ? FAIL(error, ENOMEM, "a batch's counts could not be read, for want of memory or disk")
               : 0;
}

int hwt_run_end(bench_run *run, hwtally_error *error)
{
    int result = run->returned ? 0 : switch_to(run, 0, error);
    hwt_sys_unmap(&run->stack);
    return result;
}
