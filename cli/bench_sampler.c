/* If a process fails, each of its benchmarks is run alone, so that only those at fault are lost. */
#include "bench_sampler.h"

#include "result/accumulate.h"
#include "sys/affinity.h"

static const struct result *find_result(const struct document *document, const char *name)
{
    for (size_t i = 0; i < document->result_count; i++)
        if (strcmp(hwt_result_name(&document->results[i]), name) == 0)
            return &document->results[i];
    return nullptr;
}

static int take_sample(const struct bench_program *program, const struct document *document, const char *name,
                       struct pool *pool, struct result *sample)
{
    hwtally_error *error = &program->request->options->error;
    const char *label = program->contender->label;
    const struct result *found = find_result(document, name);
    if (!found)
        return FAIL(error, ECHILD, "%.200s gave no result for %.200s", label, name);
    if (found->exit_status)
        return FAIL(error, ECHILD, "in %.100s, %.380s", label, found->warning ? found->warning : name);

    /* Accumulating into an empty result copies the figures out of the document's pool. */
    *sample = hwt_result_named(pool, RESULT_BENCHMARK, "");
    hwt_accumulate(pool, sample, found, 0);
    return 0;
}

/* Runs the turn's contests from `first` to before `end` in one process. Gives -ECHILD unless all have
 * samples. */
static int run_together(struct bench_sampler *sampler, const struct turn *turn, size_t first, size_t end)
{
    const struct bench_program *program = &sampler->programs[turn->side];
    struct bench_job job = {.length_ns = turn->length_ns, .iterations = sampler->iterations};
    for (size_t i = first; i < end; i++)
        if (!turn->contests[i].is_over)
            hwt_add_text(turn->pool, &job.names, hwt_result_name(turn->contests[i].totals));
    if (job.names.count == 0)
        return 0;

    /* Two CPUs can differ in speed for seconds on end. Started from the same one, the sides tend to get the
     * same one, and are still free to use all. */
    if (sampler->home_cpu >= 0)
        hwt_sys_visit_cpu((unsigned)sampler->home_cpu);

    struct document document;
    int result = bench_program_run(program, &job, &document, &sampler->elapsed_ns);
    sampler->had_nothing_to_run = result == 0 && document.result_count == 0;
    for (size_t i = first; i < end && result == 0; i++)
        if (!turn->contests[i].is_over)
            result = take_sample(program, &document, hwt_result_name(turn->contests[i].totals), turn->pool,
                                 &turn->samples[i]);

    hwt_pool_free(&document.pool);
    return result;
}

int bench_sample(void *context, const struct turn *turn, hwtally_error *error)
{
    struct bench_sampler *sampler = context;
    int result = turn->count > 1 ? run_together(sampler, turn, 0, turn->count) : -ECHILD;
    if (result != -ECHILD)
        return result;

    for (size_t i = 0; i < turn->count; i++) {
        result = run_together(sampler, turn, i, i + 1);
        if (result == -ECHILD)
            turn->contests[i].failure = hwt_pool_copy(sampler->failures, error->message);
        else if (result < 0)
            return result;
    }
    return 0;
}
