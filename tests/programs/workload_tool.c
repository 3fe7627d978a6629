/* A command with a known cost, for the tests of the hwtally command. Its arguments are steps, each a word and
 * a value, which it takes in order. */
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <hwtally.h>
#include <linux/seccomp.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *fault_on_each_signal(void *pages)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    if (sigwaitinfo(&awaited, nullptr) > 0)
        take_faults((size_t)pages);
    return nullptr;
}

/* Two threads take N and 2N faults once SIGUSR1 has come. */
static void serve(size_t pages)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    pthread_t thread;
    pthread_create(&thread, nullptr, fault_on_each_signal, (void *)(2 * pages));
    puts("ready");
    fflush(stdout);
    getchar();
    take_faults(pages);
    pthread_kill(thread, SIGUSR1);
    pthread_join(thread, nullptr);
}

static void read_to_end(int descriptor)
{
    char byte = 0;
    while (read(descriptor, &byte, 1) == 1)
        continue;
}

static void write_times(uint64_t count)
{
    int null = open("/dev/null", O_WRONLY);
    while (count-- && write(null, "", 1) == 1)
        continue;
}

/* These give true if the word is one of theirs, and the step succeeded. */
static bool take_work_step(const char *word, uint64_t number)
{
    if (strcmp(word, "faults") == 0)
        take_faults((size_t)number);
    else if (strcmp(word, "sleeps") == 0)
        sleep_times((int)number);
    else if (strcmp(word, "loop") == 0)
        loop_of_two(number);
    else if (strcmp(word, "writes") == 0)
        write_times(number);
    else if (strcmp(word, "read") == 0)
        read_to_end((int)number);
    else if (strcmp(word, "serve") == 0)
        serve((size_t)number);
    else if (strcmp(word, "raise") == 0)
        raise((int)number);
    else
        return false;
    return true;
}

/* The next step is taken only once the parent has gone. */
static bool become_a_daemon(void)
{
    pid_t parent = getpid();
    if (daemon(1, 1) != 0)
        return false;
    while (getppid() == parent)
        sleep_times(1);
    return true;
}

static bool take_process_step(const char *word, char **value)
{
    if (strcmp(word, "cd") == 0)
        return chdir(*value) == 0;
    if (strcmp(word, "locale") == 0)
        return setlocale(LC_ALL, *value) != nullptr;
    if (strcmp(word, "seccomp") == 0)
        return filter_system_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
    if (strcmp(word, "daemon") == 0)
        return become_a_daemon();
    if (strcmp(word, "system") == 0)
        return system(*value) == 0; // NOLINT(bugprone-command-processor)
    return strcmp(word, "exec") == 0 && execv(*value, value) == 0;
}

static bool take_library_step(const char *word, const char *value)
{
    if (strcmp(word, "begin") == 0)
        hwtally_region_begin(value);
    else if (strcmp(word, "end") == 0)
        hwtally_region_end(value);
    else if (strcmp(word, "session") == 0 && strcmp(value, "start") == 0)
        hwtally_session_start();
    else if (strcmp(word, "session") == 0)
        hwtally_session_end();
    else
        return false;
    return true;
}

int main(int argc, char **argv)
{
    for (char **step = argv + 1, **end = argv + argc; step + 1 < end; step += 2) {
        uint64_t number = strtoull(step[1], nullptr, 10);
        if (take_work_step(*step, number) || take_process_step(*step, step + 1) ||
            take_library_step(*step, step[1]))
            continue;
        if (strcmp(*step, "fork") != 0)
            return 99;
        /* The child takes the next N steps, and the parent the rest. */
        if (fork() == 0)
            end = step + 2 + 2 * number;
        else if (wait(nullptr) > 0)
            step += 2 * number;
    }
    return 0;
}
