/* One call of the benchmark's function lasts the whole process. After each sample it answers and waits. */
#include "bench/held_job.h"

#include "bench/held_protocol.h"
#include "result/accumulate.h"
#include "sys/affinity.h"
#include "sys/channel.h"
#include "sys/process.h"

#include <stdio.h>
#include <stdlib.h>

struct held_job {
    bench_call call; /* first, so that the call leads back to the job */
    struct harness *harness;
    int channel;
    struct held_request request;
    bool is_let_go;
    struct pool pool;
    struct result sample;
};

static void copy_text(char copy[REMARK_SIZE], const char *text)
{
    snprintf(copy, REMARK_SIZE, "%s", text ? text : "");
}

static void send_figure(const struct held_job *job, const struct figure *figure)
{
    struct held_figure sent = {.value = (double)figure->value,
                               .quantity = figure->quantity,
                               .coverage = figure->coverage,
                               .status = figure->status,
                               .mode = figure->mode,
                               .source = figure->source};
    copy_text(sent.name, figure->name);
    copy_text(sent.unit, figure->unit);
    copy_text(sent.reason, figure->reason);
    hwt_sys_send(job->channel, &sent, sizeof sent);
}

static void send_reply(const struct held_job *job, const hwtally_error *error)
{
    const struct result *sample = &job->sample;
    struct held_reply reply = {.calls = sample->calls,
                               .items = sample->items,
                               .bytes = sample->bytes,
                               .cpu = hwt_sys_cpu(),
                               .figure_count = (uint32_t)sample->figure_count,
                               .error = *error};
    copy_text(reply.skipped, sample->skipped);
    copy_text(reply.warning, sample->warning);

    hwt_sys_send(job->channel, &reply, sizeof reply);
    for (size_t i = 0; i <= sample->figure_count; i++)
        send_figure(job, hwt_figure_at(sample, i));
}

static bool await_request(struct held_job *job)
{
    job->is_let_go = !hwt_sys_receive(job->channel, &job->request, sizeof job->request) ||
                     job->request.protocol != HELD_PROTOCOL;
    return !job->is_let_go;
}

/* Two CPUs can differ in speed for seconds on end, and a sleeping process tends to keep its own. */
static void begin_sample(struct held_job *job)
{
    enum { MEASURING_OVER_WARM_UP = 4 };
    hwt_pool_free(&job->pool);
    if (job->request.cpu >= 0)
        hwt_sys_visit_cpu((unsigned)job->request.cpu);

    job->sample = hwt_result_named(&job->pool, RESULT_BENCHMARK, job->call.benchmark->name);
    job->call.measuring_ns = job->request.length_ns;
    job->call.warm_up_ns = job->request.length_ns / MEASURING_OVER_WARM_UP;
}

static bool answer_and_wait(bench_call *call)
{
    struct held_job *job = (struct held_job *)call;
    hwtally_error error = {};
    hwt_apply_remarks(&call->remarks, job->sample.parts, &job->pool, &job->sample, &error);
    hwt_settle(&job->pool, &job->sample);
    hwt_harness_add_warning(job->harness, call->benchmark, &job->sample);

    send_reply(job, &error);
    if (!await_request(job))
        return false;
    begin_sample(job);
    return true;
}

static int hold(struct held_job *job, const char *name, hwtally_error *error)
{
    const struct benchmark *benchmark = nullptr;
    int result = hwt_find_benchmark(name, &benchmark, error);

    for (bool whole_process = false; result == 0 || result == RETRY_WITH_WHOLE_PROCESS;
         whole_process = true) {
        job->call = (bench_call){.benchmark = benchmark,
                                 .iterations = job->harness->iterations,
                                 .batch_ns = SHORTEST_BATCH_NS,
                                 .watches_for_threads = true,
                                 .wants_another_sample = answer_and_wait};
        begin_sample(job);
        result = hwt_harness_prepare(job->harness, benchmark, whole_process, error);
        if (result == 0)
            result = hwt_harness_call(job->harness, &job->call, &job->pool, &job->sample, error);
        if (result == 0)
            break;
    }
    return result;
}

bool hwt_do_held_job(struct harness *harness)
{
    const char *setting = hwt_sys_environment(HELD_VARIABLE);
    if (!setting)
        return false;
    char *rest = nullptr;
    struct held_job job = {.harness = harness, .channel = (int)strtol(setting, &rest, 10)};
    if (*rest != ':' || !hwt_sys_adopt_channel(job.channel))
        return false;

    /* A benchmark that fails or skips leaves its loop with a request unanswered. */
    hwtally_error error = {};
    job.sample = hwt_result_named(&job.pool, RESULT_BENCHMARK, rest + 1);
    if (await_request(&job))
        hold(&job, rest + 1, &error);
    if (!job.is_let_go)
        send_reply(&job, &error);

    hwt_pool_free(&job.pool);
    hwt_sys_close_channel(job.channel);
    return true;
}
