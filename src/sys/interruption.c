/* The signal is noted by a wait or by a handler, and raised again with its default action. */
#include "sys/interruption.h"

#include "sys/clock.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { SAME_INTERRUPTION_NS = 200'000'000 };

static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t noted;
static pid_t catching_process;

int hwt_sys_interruption(void)
{
    return noted;
}

void hwt_sys_note_interruption(int signal)
{
    noted = signal;
}

static bool has_handler(int signal, sighandler_t handler)
{
    struct sigaction action;
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == handler;
}

bool hwt_sys_ignores(int signal)
{
    return has_handler(signal, SIG_IGN);
}

/* Under nohup a hang-up is ignored, and must stay so. */
void hwt_sys_add_interruptions(sigset_t *signals)
{
    for (size_t i = 0; i < LENGTH(interruptions); i++)
        if (interruptions[i] != SIGHUP || !hwt_sys_ignores(SIGHUP))
            sigaddset(signals, interruptions[i]);
}

/* A benchmark's own child inherits the handler, and must die as it would have without it. So must a benchmark
 * that is stuck. But `timeout` and `sudo` pass one Ctrl-C on twice, so it takes one that comes later. */
static void catch_interruption(int caught)
{
    static uint64_t first_ns;
    bool is_ours = getpid() == catching_process;
    if (is_ours && !noted)
        first_ns = hwt_sys_now();

    if (is_ours && hwt_sys_now() - first_ns < SAME_INTERRUPTION_NS) {
        noted = caught;
        return;
    }
    signal(caught, SIG_DFL);
    raise(caught);
}

/* SIGQUIT is left alone, for those who want a core file. */
static void replace_handlers(sighandler_t old, sighandler_t new)
{
    struct sigaction action = {.sa_handler = new, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < LENGTH(interruptions); i++)
        if (interruptions[i] != SIGQUIT && has_handler(interruptions[i], old))
            sigaction(interruptions[i], &action, nullptr);
}

void hwt_sys_catch_interruptions(void)
{
    catching_process = getpid();
    replace_handlers(SIG_DFL, catch_interruption);
}

void hwt_sys_release_interruptions(void)
{
    replace_handlers(catch_interruption, SIG_DFL);
}

void hwt_sys_die_if_interrupted(void)
{
    int interruption = noted;
    if (!interruption)
        return;

    fflush(nullptr);
    prctl(PR_SET_DUMPABLE, 0); /* a core file would show only this function */
    signal(interruption, SIG_DFL);
    raise(interruption);

    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, interruption);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
}
