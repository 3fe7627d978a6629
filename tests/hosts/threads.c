/* Hosts whose threads are small, short-lived, cancelled or interrupted. */
#include "host.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>

static void *do_everything_and_exit(void *unused)
{
    hwtally_counters *set = hwtally_open("@all", HWTALLY_THREAD, nullptr);
    EXPECT(set && hwtally_start(set) == 0 && hwtally_session_start() == 0);
    fault_in_region("small", 10);
    EXPECT(hwtally_record("recorded", set) == 0 && hwtally_print_as(set, stdout, "html") == 0);
    hwtally_close(set);
    exit(0);
    return unused;
}

static void use_the_smallest_stack(const char *)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    EXPECT(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN) == 0);
    EXPECT(pthread_create(&thread, &attributes, do_everything_and_exit, nullptr) == 0);
    pthread_join(thread, nullptr);
}

/* With a cancellation pending, the first cancellation point ends the thread. It must be the host's own. */
static void *work_while_cancelled(void *finished)
{
    pthread_cancel(pthread_self());
    for (hwtally_scope scope = HWTALLY_THREAD; scope <= HWTALLY_PROCESS; scope++) {
        hwtally_counters *set = hwtally_open("@default,user_time", scope, nullptr);
        hwtally_start(set);
        hwtally_record("recorded", set);
        hwtally_close(set);
    }
    fault_in_region("cancelled", 1);
    *(bool *)finished = true;
    pthread_testcancel();
    return nullptr;
}

static void cancel_threads(const char *)
{
    int before = count_descriptors();
    for (int i = 0; i < 20; i++) {
        bool finished = false;
        run_thread(work_while_cancelled, &finished);
        EXPECT(finished);
    }
    EXPECT(count_descriptors() == before);
}

static void *mark_once(void *unused)
{
    HWTALLY_REGION("thread");
    getppid();
    return unused;
}

/* Prints how many counters the process has mapped once all of its threads have closed theirs. */
static void run_threads_in_turn(const char *count)
{
    run_thread(mark_once, nullptr);
    int before = count_descriptors();
    for (long i = 1, end = strtol(count, nullptr, 10); i < end; i++)
        run_thread(mark_once, nullptr);
    EXPECT(count_descriptors() == before);

    int mapped = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "re");
    EXPECT(maps);
    while (fgets(line, sizeof line, maps))
        mapped += strstr(line, "[perf_event]") != nullptr;
    fclose(maps);
    printf("%d\n", mapped);
}

static pthread_key_t key;

static void mark_in_every_round(void *value)
{
    fault_in_region("destructor", 1);
    pthread_setspecific(key, value);
}

static void *set_key(void *value)
{
    pthread_setspecific(key, value);
    return nullptr;
}

/* After the last round of destructors, nothing tells the library that the thread has gone. */
static void mark_in_key_destructors(const char *)
{
    int before = count_descriptors();
    pthread_key_create(&key, mark_in_every_round);
    for (int i = 0; i < 100; i++)
        run_thread(set_key, &key);
    EXPECT(count_descriptors() < before + 50);
    printf("%d\n", 100 * PTHREAD_DESTRUCTOR_ITERATIONS);
}

/* In a file, so that the count is there however the program ends. */
static atomic_ulong *begins;

static void count_begins_in_a_file(void)
{
    FILE *file = fopen("begins", "w+e");
    EXPECT(file && ftruncate(fileno(file), sizeof *begins) == 0);
    begins = mmap(nullptr, sizeof *begins, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    fclose(file);
}

static void mark_and_count(void)
{
    if (hwtally_region_begin("counted") != 0)
        return;
    (*begins)++;
    hwtally_region_end("counted");
}

static void mark_in_handler([[maybe_unused]] int signal)
{
    int before = errno;
    mark_and_count(); // NOLINT(bugprone-signal-handler)
    if (errno != before)
        _exit(1);
}

static void *mark_a_while(void *unused)
{
    for (int i = 0; i < 5000; i++)
        mark_and_count();
    return unused;
}

static void mark_under_signals(const char *)
{
    count_begins_in_a_file();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = mark_in_handler, .sa_flags = SA_RESTART}, nullptr);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, nullptr);
    for (int i = 0; i < 100; i++) {
        run_thread(mark_a_while, nullptr);
        mark_a_while(nullptr);
    }
}

static void *mark_for_ever(void *unused)
{
    for (;;)
        mark_and_count();
    return unused;
}

static void *start_threads_for_ever(void *unused)
{
    for (;;)
        run_thread(mark_a_while, nullptr);
    return unused;
}

static void exit_while_threads_mark(const char *)
{
    count_begins_in_a_file();
    for (int i = 0; i < 4; i++)
        EXPECT(pthread_create(&(pthread_t){}, nullptr, i ? mark_for_ever : start_threads_for_ever, nullptr) ==
               0);
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            mark_and_count();
            _exit(0);
        }
        wait_for_success(child);
    }
}

const struct scenario thread_scenarios[] = {{"small-stack", use_the_smallest_stack},
                                            {"cancel", cancel_threads},
                                            {"threads", run_threads_in_turn},
                                            {"key-destructors", mark_in_key_destructors},
                                            {"signals", mark_under_signals},
                                            {"exit-while-marking", exit_while_threads_mark},
                                            {}};
