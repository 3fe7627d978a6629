/* Runs a loop, starts another thread, process or program that runs it too, and runs it again.
 *     processes ROUNDS HOW
 * Some values of HOW make a run that must be rejected. */
#include "known.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long rounds;
static const char *how;
static char nothing[] = "nothing";

static bool is(const char *word)
{
    return strcmp(how, word) == 0;
}

static __attribute__((noinline)) void *run_loop(void *unused)
{
    work(rounds);
    return unused;
}

static int never_runs(void *unused)
{
    return unused != nullptr;
}

static void close_all(void)
{
    for (int descriptor = 0; descriptor < 4096; descriptor++)
        close(descriptor);
}

static void be_the_child(char **again)
{
    if (is("closing"))
        close_all();
    if (is("changing-user") && setuid(65534) != 0)
        _exit(1);
    if (is("failed-exec"))
        execv("/nowhere", again);
    if (is("execveat"))
        fexecve(open(again[0], O_RDONLY), again, environ);
    if (is("own-file"))
        execv("/proc/self/exe", again);
    if (is("exec") || is("closing") || is("changing-user") || is("failed-exec"))
        execv(again[0], again);

    run_loop(nullptr);
    if (is("terminated"))
        raise(SIGTERM);
    if (is("crashed"))
        raise(SIGSEGV);
    if (is("killed") || is("left-running"))
        while (read(STDIN_FILENO, nothing, 1) > 0)
            continue;
    _exit(0);
}

static void start_another(char **again)
{
    pthread_t thread;
    pid_t child = 0;
    if (is("thread")) {
        pthread_create(&thread, nullptr, run_loop, nullptr);
        pthread_join(thread, nullptr);
    } else if (is("spawn")) {
        posix_spawn(&child, again[0], nullptr, nullptr, again, environ);
    } else if (is("odd-clone")) {
        static char stack[1 << 16];
        clone(never_runs, stack + sizeof stack, CLONE_VM, nullptr);
    } else if ((child = fork()) == 0) {
        be_the_child(again);
    }

    if (is("killed"))
        kill(child, SIGKILL);
    if (child > 0 && !is("left-running"))
        waitpid(child, nullptr, 0);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 1;
    rounds = strtol(argv[1], nullptr, 10);
    how = argv[2];

    run_loop(nullptr);
    if (is(nothing))
        return 0;

    start_another((char *[]){argv[0], argv[1], nothing, nullptr});
    run_loop(nullptr);
    return 0;
}
