/* The tool counts the processes that have yet to end. Why one did not end, and whether one crashed, only
 * Valgrind's log can tell. */
#include "run/sim_ending.h"

#include "sys/usage.h"

#include <signal.h>
#include <stdlib.h>

#define REJECTED ", so the run is rejected"

static bool is_crash(long signal)
{
    return signal == SIGILL || signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGABRT;
}

/* The signal of the first process that crashed, or 0. One that SIGPIPE or SIGTERM ends is whole. */
static int first_crash(const char *log)
{
    static const char label[] = "Process terminating with default action of signal";
    for (const char *found = strstr(log, label); found; found = strstr(found + 1, label)) {
        long signal = strtol(found + sizeof label - 1, nullptr, 10);
        if (is_crash(signal))
            return (int)signal;
    }
    return 0;
}

/* The start of what Valgrind says when it gives up, on one line. nullptr if it has not. */
static const char *last_words(struct pool *pool, const char *log)
{
    enum { ENOUGH = 240 };
    static const char *const openings[] = {
        "valgrind: ",    "Valgrind: ",        "vex: ",
        "hwtally-sim: ", "Unsupported clone", "Valgrind's memory management",
        "EXEC FAILED"};
    const char *start = nullptr;
    for (size_t i = 0; i < LENGTH(openings); i++) {
        const char *found = strstr(log, openings[i]);
        if (found && (!start || found < start))
            start = found;
    }
    if (!start)
        return nullptr;

    /* Most lines start with the pid between pairs of signs. */
    const char *words = "";
    while (start && strlen(words) < ENOUGH) {
        const char *line = hwt_next_field(pool, &start, '\n');
        line += strspn(line, "=- " DIGITS);
        if (*line)
            words = hwt_pool_text(pool, "%s %s", words, line);
    }
    return hwt_pool_slice(pool, words, strnlen(words, ENOUGH));
}

static int explain_unfinished(struct pool *pool, const struct sim_run *run, const char *log,
                              const char *program, struct ending *ending, hwtally_error *error)
{
    const char *words = last_words(pool, log);
    if (words || (run->unfinished_execs != 0 && !ending->signal))
        *ending = (struct ending){};

    if (words)
        return FAIL(error, ECHILD, "Valgrind failed while it ran %.150s" REJECTED ". It said:%s", program,
                    words);
    if (ending->signal)
        return FAIL(error, ECHILD, "%.200s was killed" REJECTED, program);
    if (hwt_sys_has_unreaped_children())
        return FAIL(error, ECHILD, "a process that %.200s started is still running" REJECTED, program);
    if (run->unfinished_execs != 0)
        return FAIL(error, ECHILD,
                    "Valgrind could not start %.200s or a program that it runs" REJECTED
                    ". Its reason went to that program's stderr; it cannot run a setuid program, or a 32-bit "
                    "one from a 64-bit hwtally",
                    program);
    return FAIL(error, ECHILD, "a process that %.200s started was killed" REJECTED, program);
}

static int check(struct pool *pool, const struct sim_run *run, const char *log, const char *program,
                 struct ending *ending, hwtally_error *error)
{
    int crash = first_crash(log);
    if (crash == SIGILL)
        return FAIL(error, ECHILD,
                    "%.200s used an instruction that Valgrind does not know, such as one of AVX-512" REJECTED
                    "; build it for an older CPU",
                    program);
    if (crash)
        return FAIL(error, ECHILD, "%.200s%s crashed (%s)" REJECTED, program,
                    ending->signal ? "" : ", or a process that it started,", strsignal(crash));

    if (LOAD(run->unfinished_processes) != 0 || ending->signal)
        return explain_unfinished(pool, run, log, program, ending, error);

    /* Valgrind makes such an exec fail, and the program may go on as if the work had been done. */
    if (strstr(log, "Can't execute setuid"))
        return FAIL(error, ECHILD, "%.200s tried to run a setuid program, which cannot be simulated" REJECTED,
                    program);
    if (run->lost_threads)
        return FAIL(error, ECHILD, "%.200s had more sets on one thread than can be simulated" REJECTED,
                    program);
    return 0;
}

int hwt_check_simulated_ending(const struct sim_files *files, const char *program, struct ending *ending,
                               hwtally_error *error)
{
    if (LOAD(files->run->unfinished_processes) != 0)
        hwt_wait_for_orphans();

    struct pool pool = {};
    const char *log = hwt_sys_read_sim_log(&pool, files);
    int result = 0;
    if (log)
        result = check(&pool, files->run, log, program, ending, error);
    else
        result = FAIL(error, EIO, "cannot read Valgrind's log; is /proc mounted?");

    hwt_pool_free(&pool);
    return result;
}
