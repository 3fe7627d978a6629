/* Builds Valgrind's command line, and rejects a run whose costs cannot be trusted. */
#include "run/callgrind.h"

#include "plan/diagnosis.h"
#include "run/scratch.h"

#include <signal.h>

int hwt_callgrind_prepare(struct simulation *simulation, const char *events, hwtally_error *error)
{
    int result = hwt_simulation_open(simulation, events, NULL, error);
    if (result < 0)
        return result;

    result = hwt_make_scratch_directory(&simulation->events.pool, &simulation->directory, error);
    simulation->owns_directory = result == 0;
    return result;
}

/* A program that calls exec numbers its dumps from the start again, and would write over the earlier ones. So
 * they are collected during the run, in the time that Valgrind takes to start up again. */
static bool collect_early(void *simulation)
{
    hwt_simulation_collect(simulation);
    return true;
}

static struct command under_valgrind(struct simulation *simulation, const struct command *command, bool whole)
{
    /* The sizes of the caches are fixed, or Callgrind would copy the host's. */
    static const char *const always[] = {"valgrind",         "--tool=callgrind",  "--vgdb=no",
                                         "--fair-sched=yes", "--dump-line=no",    "--I1=32768,8,64",
                                         "--D1=32768,8,64",  "--LL=8388608,16,64"};
    /* The costs are dumped before each fork and exec. Otherwise a child would start with a copy of its
     * parent's, and an exec would lose them. */
    static const char *const for_whole[] = {"--trace-children=yes",    "--dump-before=_Fork",
                                            "--dump-before=fork",      "--dump-before=vfork",
                                            "--dump-before=__spawni*", "--dump-before=posix_spawn*",
                                            "--dump-before=execve*"};

    struct pool *pool = &simulation->events.pool;
    struct command wrapped = {.quiet = command->quiet};
    for (size_t i = 0; i < LENGTH(always); i++)
        hwt_command_add(pool, &wrapped, always[i]);
    for (size_t i = 0; whole && i < LENGTH(for_whole); i++)
        hwt_command_add(pool, &wrapped, for_whole[i]);

    bool caches = hwt_simulation_needs_caches(simulation);
    bool branches = hwt_simulation_needs_branches(simulation);
    hwt_command_add(pool, &wrapped, caches ? "--cache-sim=yes" : "--cache-sim=no");
    hwt_command_add(pool, &wrapped, branches ? "--branch-sim=yes" : "--branch-sim=no");

    const char *directory = hwt_doubled_percents(pool, simulation->directory);
    hwt_command_add(pool, &wrapped,
                    hwt_pool_text(pool, "--callgrind-out-file=%s/" DUMP_PREFIX "%%p", directory));
    hwt_command_add(pool, &wrapped, hwt_pool_text(pool, "--log-file=%s/" LOG_PREFIX "%%p", directory));

    hwt_command_add(pool, &wrapped, "--");
    hwt_command_add_all(pool, &wrapped, command);
    return wrapped;
}

/* Collects the last dumps, and fails if the costs cannot be trusted. */
static int finish_run(struct simulation *simulation, const char *program, bool whole,
                      const struct ending *ending, hwtally_error *error)
{
    int unfinished_dumps = 0;
    if (whole)
        unfinished_dumps = hwt_simulation_collect(simulation);
    int crashes = hwt_simulation_count_crashes(simulation);
    if (unfinished_dumps < 0 || crashes < 0) {
        int failure = unfinished_dumps < 0 ? unfinished_dumps : crashes;
        return FAIL(error, EIO, "cannot read Callgrind's files: %s", strerror(-failure));
    }

    if (ending->signal == SIGILL)
        return FAIL(error, ECHILD,
                    "%.200s used an instruction that Valgrind does not know, such as one of AVX-512, so "
                    "the run is rejected; build it for an older CPU",
                    program);
    if (ending->signal || crashes > 0)
        return FAIL(error, ECHILD, "%.200s%s crashed or was killed under Callgrind, so the run is rejected",
                    program, ending->signal ? "" : ", or a process that it started,");

    if (unfinished_dumps > 0)
        return FAIL(error, ECHILD,
                    "a process that %.200s started was killed or is still running, so the run is rejected",
                    program);
    if (whole && simulation->dumps == 0)
        return FAIL(error, ECHILD, "Callgrind could not run %.200s", program);
    return 0;
}

int hwt_callgrind_run(struct simulation *simulation, const struct command *command, bool whole,
                      struct ending *ending, hwtally_error *error)
{
    *ending = (struct ending){0};
    struct command wrapped = under_valgrind(simulation, command, whole);
    if (simulation->events.pool.failed)
        return OUT_OF_MEMORY(error);

    enum { COLLECT_EVERY_NS = 10 * 1000 * 1000 };
    struct ticker ticker = {.period_ns = COLLECT_EVERY_NS, .tick = collect_early, .context = simulation};
    int result = hwt_command_run(&wrapped, whole ? &ticker : NULL, NULL, ending, error);
    if (result == 0)
        return finish_run(simulation, command->arguments[0], whole, ending, error);

    /* It was Valgrind that could not be started, so the status is not the command's. */
    *ending = (struct ending){0};
    if (result == -ENOENT)
        return FAIL(error, ENOENT, "%s", hwt_diagnosis(CAUSE_NO_VALGRIND).reason);
    return result;
}
