/* Both harnesses can list their benchmarks, run some of them for a given time, and write JSON. They differ
 * only in their options. */
#include "bench_program.h"

#include "base/units.h"
#include "compare_run.h"
#include "load/load.h"
#include "run/bench_filter.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/storage.h"

#include <inttypes.h>

/* Google Benchmark works up to its time in steps that take as long again. */
enum { OWN_BRIEF_NS = 4'000'000, GOOGLE_BRIEF_NS = 2'000'000 };

static void add_option(struct pool *pool, struct command *command, const char *option, const char *value)
{
    hwt_command_add(pool, command, hwt_pool_text(pool, "%s=%s", option, value));
}

static const char *seconds_text(struct pool *pool, uint64_t nanoseconds)
{
    return hwt_pool_text(pool, "%.6f", (double)nanoseconds / NS_PER_SECOND);
}

static struct command bare_command(const struct bench_program *program, struct pool *pool)
{
    struct command command = {.surroundings = program->contender->command.surroundings};
    hwt_command_add_all(pool, &command, &program->contender->command);
    return command;
}

static void add_own_options(const struct bench_program *program, struct pool *pool, struct command *command)
{
    const char *events = program->request->options->events;
    if (events)
        add_option(pool, command, "--event", events);
    add_option(pool, command, "--output", hwt_doubled_percents(pool, program->file));
}

/* An extended regular expression for exactly these names. */
static const char *pattern_for(struct pool *pool, struct texts names)
{
    size_t size = sizeof "^()$";
    for (size_t i = 0; i < names.count; i++)
        size += 2 * strlen(names.items[i]) + 1;
    char *pattern = POOL_ARRAY(pool, char, size);
    if (!pattern)
        return "";

    char *end = stpcpy(pattern, "^(");
    for (size_t i = 0; i < names.count; i++) {
        if (i > 0)
            *end++ = '|';
        for (const char *letter = names.items[i]; *letter; letter++) {
            if (strchr(".[\\()*+?{|^$", *letter))
                *end++ = '\\';
            *end++ = *letter;
        }
    }
    stpcpy(end, ")$");
    return pattern;
}

/* The harness gives its longest call half of the time. */
static uint64_t own_time_ns(const struct bench_job *job)
{
    return job->length_ns ? 2 * job->length_ns : OWN_BRIEF_NS;
}

struct command bench_program_command(const struct bench_program *program, const struct bench_job *job,
                                     struct pool *pool)
{
    struct command command = bare_command(program, pool);
    if (program->is_google) {
        /* Later releases prefer a unit after the time, but earlier ones refuse it. */
        add_option(pool, &command, "--benchmark_min_time",
                   seconds_text(pool, job->length_ns ? job->length_ns : GOOGLE_BRIEF_NS));
        add_option(pool, &command, "--benchmark_filter", pattern_for(pool, job->names));
        add_option(pool, &command, "--benchmark_out", program->file);
        add_option(pool, &command, "--benchmark_out_format", "json");
        return command;
    }

    if (program->request->options->simulate)
        hwt_command_add(pool, &command, "--sim");
    else
        add_option(pool, &command, "--time", seconds_text(pool, own_time_ns(job)));
    if (job->iterations)
        add_option(pool, &command, "--iterations", hwt_pool_text(pool, "%" PRIu64, job->iterations));
    for (size_t i = 0; i < job->names.count; i++)
        add_option(pool, &command, "--only", job->names.items[i]);
    add_own_options(program, pool, &command);
    return command;
}

/* `pool` holds the command, and is freed. */
static int run(const struct bench_program *program, const struct command *command, struct pool *pool,
               uint64_t *elapsed_ns)
{
    const struct compare_request *request = program->request;
    hwt_sys_remove_file(program->file);
    int result =
        pool->failed ? OUT_OF_MEMORY(&request->options->error) : compare_prepare(request, program->contender);

    uint64_t start = hwt_sys_now();
    if (result == 0)
        result = compare_run(request, command, program->contender->label);
    *elapsed_ns = hwt_sys_now() - start;

    hwt_pool_free(pool);
    return result;
}

/* A program that has nothing to run may leave no file or an empty one, and the document is then empty too. */
static int load_results(const struct bench_program *program, struct document *document)
{
    int result = hwt_load_file(program->file, AS_SAVED, document, &program->request->options->error);
    return result == -ENOENT || result == -ENODATA ? 0 : result;
}

int bench_program_run(const struct bench_program *program, const struct bench_job *job,
                      struct document *document, uint64_t *elapsed_ns)
{
    *document = (struct document){};
    struct pool pool = {};
    struct command command = bench_program_command(program, job, &pool);
    int result = run(program, &command, &pool, elapsed_ns);
    if (result < 0)
        return result;

    /* A benchmark that calls exit leaves half a file. */
    result = load_results(program, document);
    return result == -EINVAL ? -ECHILD : result;
}

/* Lines that the program's own `main` prints look like names too, until they are asked to run. */
static int list_google(struct bench_program *program)
{
    struct pool pool = {};
    struct command command = bare_command(program, &pool);
    struct surroundings surroundings = *command.surroundings;
    surroundings.streams[STREAM_OUTPUT].path = program->file;
    surroundings.streams[STREAM_ERRORS] = (struct redirection){.path = NULL_DEVICE};
    command.surroundings = &surroundings;
    hwt_command_add(&pool, &command, "--benchmark_list_tests=true");

    int result = run(program, &command, &pool, &program->start_up_ns);
    if (result < 0)
        return result == -ECHILD ? 0 : result;

    struct document *listing = &program->listing;
    for (const char *rest = hwt_sys_read_whole(&listing->pool, program->file, &(size_t){}); rest && *rest;) {
        size_t length = strcspn(rest, "\n");
        struct result line =
            hwt_result_named(&listing->pool, RESULT_BENCHMARK, hwt_pool_slice(&listing->pool, rest, length));
        if (length)
            hwt_document_add(listing, &line);
        rest += length + (rest[length] != '\0');
    }
    program->is_google = listing->result_count > 0;
    return 0;
}

static int list_own(struct bench_program *program)
{
    struct pool pool = {};
    struct command command = bare_command(program, &pool);
    hwt_command_add(&pool, &command, "--list");
    add_own_options(program, &pool, &command);

    hwt_pool_free(&program->listing.pool);
    program->listing = (struct document){};
    int result = run(program, &command, &pool, &program->start_up_ns);
    return result < 0 ? result : load_results(program, &program->listing);
}

/* hwtally's harness refuses Google's option, but many a Google Benchmark program would ignore ours and run
 * its whole suite. So Google's is tried first. */
int bench_program_list(struct bench_program *program)
{
    hwtally_error *error = &program->request->options->error;
    struct document *listing = &program->listing;
    int result = list_google(program);
    if (result == 0 && !program->is_google)
        result = list_own(program);
    if (result < 0)
        return result;
    if (listing->pool.failed)
        return OUT_OF_MEMORY(error);
    if (listing->result_count == 0)
        return FAIL(error, EINVAL, NOT_A_BENCHMARK_PROGRAM, program->contender->label);

    size_t kept = 0;
    for (size_t i = 0; i < listing->result_count; i++)
        if (hwt_passes_filters(hwt_result_name(&listing->results[i]), program->request->filters))
            listing->results[kept++] = listing->results[i];
    listing->result_count = kept;
    return 0;
}
