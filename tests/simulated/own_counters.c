/* A program with counters of its own, for running under `stat --sim`.
 *     own_counters               prints the instructions and branches of ten loops of 1,000 rounds
 *     own_counters sets          prints what sets of each scope counted
 *     own_counters regions N     marks regions in two threads and a child, of which "inner" has N rounds */
#include "hwtally.h"
#include "known.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t barrier;
static long inner_rounds;

static void *work_when_told(void *unused)
{
    pthread_barrier_wait(&barrier);
    work(2000000);
    return unused;
}

static void *work_at_once(void *unused)
{
    work(4000000);
    return unused;
}

/* In millions of instructions: 2 in this thread, 4 in an older one, 8 in a new one and 16 in a child. */
static void count_with(const char *label, hwtally_scope scope, uint32_t flags)
{
    pthread_t older;
    pthread_t newer;
    pthread_create(&older, nullptr, work_when_told, nullptr);
    hwtally_options options = {.size = sizeof options, .scope = (int32_t)scope, .flags = flags};
    hwtally_counters *set =
        hwtally_open_with("instructions,branches,task-clock,page-faults", &options, nullptr);

    hwtally_start(set);
    work(1000000);
    pthread_barrier_wait(&barrier);
    pthread_create(&newer, nullptr, work_at_once, nullptr);
    pthread_join(newer, nullptr);
    pthread_join(older, nullptr);
    if (fork() == 0) {
        work(8000000);
        execl("/bin/true", "true", (char *)nullptr);
    }
    wait(nullptr);
    hwtally_pause(set);
    work(1000000);

    printf("%s\t", label);
    hwtally_print_as(set, stdout, "json");
    puts("\f");
    fflush(stdout);
    hwtally_close(set);
}

static void count_a_loop(void)
{
    hwtally_value first[2];
    hwtally_value values[2];
    hwtally_counters *set = hwtally_open("instructions,branches", HWTALLY_THREAD, nullptr);
    hwtally_read(set, first, 2);
    for (int interval = 0; interval < 10; interval++) {
        hwtally_start(set);
        work(1000);
        hwtally_pause(set);
    }

    hwtally_read(set, values, 2);
    if (hwtally_subtract(set, first, values, first, 2) == 0)
        puts("the later reading was subtracted from the earlier");
    printf("%" PRIu64 " %" PRIu64 "\n", values[0].count, values[1].count);
    hwtally_close(set);
}

static void *mark_regions(void *unused)
{
    for (int call = 0; call < 100; call++) {
        hwtally_region_begin("outer");
        work(1000);
        hwtally_region_begin("inner");
        work(inner_rounds);
        hwtally_region_end("inner");
        hwtally_region_begin("empty");
        hwtally_region_end("empty");
        hwtally_region_end("outer");
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&barrier, nullptr, 2);
    if (argc == 1) {
        count_a_loop();
        return 0;
    }
    if (argc == 2) {
        count_with("thread", HWTALLY_THREAD, 0);
        count_with("descendants", HWTALLY_THREAD, HWTALLY_DESCENDANTS);
        count_with("process", HWTALLY_PROCESS, 0);
        count_with("no-descendants", HWTALLY_PROCESS, HWTALLY_NO_DESCENDANTS);
        return 0;
    }

    inner_rounds = strtol(argv[2], nullptr, 10);
    hwtally_session_start();
    if (fork() == 0) {
        mark_regions(nullptr);
        _exit(0);
    }

    pthread_t thread;
    pthread_create(&thread, nullptr, mark_regions, nullptr);
    mark_regions(nullptr);
    pthread_join(thread, nullptr);
    wait(nullptr);
    return hwtally_session_end();
}
