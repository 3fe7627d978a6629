/* Benchmarks that a simulation can get wrong. COST in the environment sets the work of those that have any,
 * and -DBLOCKS=N adds a benchmark that leaves so many on the heap, half of them free. */
#include "hwtally_bench.h"
#include "known.h"

#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long cost(void)
{
    const char *text = getenv("COST");
    return text ? strtol(text, nullptr, 10) : 1;
}

#ifdef BLOCKS
static __attribute__((constructor)) void scatter_the_heap(void)
{
    static void *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(i * 7 % 500 + 1);
    for (size_t i = 0; i < BLOCKS; i += 2)
        free(blocks[i]);

    blocks[0] = malloc(1 << 20);
    HWTALLY_KEEP(blocks[0]);
    free(blocks[0]);
}

HWTALLY_BENCH(strings_of_another)
{
    scatter_the_heap();
    while (hwtally_bench_loop(bench))
        work(1000);
}
#endif

HWTALLY_BENCH(strings_on_stack)
{
    char texts[20][200];
    memset(texts, 0, sizeof texts);
    memset(texts[0], 'x', 199);
    while (hwtally_bench_loop(bench)) {
        HWTALLY_KEEP(&texts[0]);
        for (size_t i = 1; i < 20; i++)
            HWTALLY_KEEP(strcmp(stpcpy(texts[i], texts[i - 1]) - 199, texts[0]));
    }
}

HWTALLY_BENCH(strings_on_heap)
{
    char text[100] = {};
    memset(text, 'x', 99);
    while (hwtally_bench_loop(bench)) {
        char *copies[30];
        for (size_t i = 0; i < 30; i++) {
            copies[i] = strdup(text + i);
            HWTALLY_KEEP(strcmp(copies[i], text));
        }
        for (size_t i = 0; i < 30; i++)
            free(copies[i]);
    }
}

HWTALLY_BENCH(strings_in_large_blocks)
{
    char *padding = malloc(3000);
    char *text = calloc(200000, 1);
    HWTALLY_KEEP(padding);
    memset(text, 'x', 9000);
    while (hwtally_bench_loop(bench))
        for (size_t i = 0; i < 9000; i += 1000)
            HWTALLY_KEEP(strcmp(text + i, text + i + 333));
    free(text);
    free(padding);
}

/* The first three inputs are the cheapest. */
HWTALLY_BENCH(cycling)
{
    static const long sizes[] = {1, 1, 1, 9, 5, 7, 3, 8, 2, 6};
    long rounds = cost();
    for (size_t call = 0; hwtally_bench_loop(bench); call++)
        work(sizes[call % 10] * rounds);
}

HWTALLY_BENCH(flushing)
{
    long rounds = cost();
    for (size_t call = 1; hwtally_bench_loop(bench); call++)
        work(call % 16 ? 400000 : rounds);
}

HWTALLY_BENCH(seldom)
{
    long rounds = cost();
    for (size_t call = 1; hwtally_bench_loop(bench); call++)
        work(call % 4096 ? 200 : rounds);
}

#define NOPS(count)                                                                                          \
    HWTALLY_BENCH(nops_##count)                                                                              \
    {                                                                                                        \
        while (hwtally_bench_loop(bench))                                                                    \
            __asm__ volatile(".rept " #count "\nnop\n.endr");                                                \
    }

NOPS(1)
NOPS(2)
NOPS(3)
NOPS(5)
NOPS(10)

HWTALLY_BENCH(sleeps_while_paused)
{
    while (hwtally_bench_loop(bench)) {
        hwtally_bench_pause(bench);
        usleep(10000);
        work(1000);
        hwtally_bench_resume(bench);
        work(50);
    }
}

static void *work_in_thread(void *unused)
{
    work(1000000);
    return unused;
}

HWTALLY_BENCH(with_thread)
{
    while (hwtally_bench_loop(bench)) {
        pthread_t thread;
        pthread_create(&thread, nullptr, work_in_thread, nullptr);
        pthread_join(thread, nullptr);
    }
}

HWTALLY_BENCH(with_program)
{
    char *arguments[] = {(char[]){"./processes"}, (char[]){"1000000"}, (char[]){"nothing"}, nullptr};
    while (hwtally_bench_loop(bench)) {
        pid_t child = 0;
        posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, nullptr);
        waitpid(child, nullptr, 0);
    }
}

/* The child starts in the set-up, and does more there than in any iteration. */
HWTALLY_BENCH(with_server)
{
    int requests[2];
    int replies[2];
    char byte = 0;
    if (pipe(requests) != 0 || pipe(replies) != 0)
        return;
    if (fork() == 0) {
        close(requests[1]);
        work(50000000);
        while (read(requests[0], &byte, 1) == 1 && work_in_thread(&byte) && write(replies[1], &byte, 1) == 1)
            continue;
        _exit(0);
    }

    while (hwtally_bench_loop(bench))
        HWTALLY_KEEP(write(requests[1], &byte, 1) == 1 && read(replies[0], &byte, 1) == 1);
    close(requests[1]);
    wait(nullptr);
}

/* It has an option of its own, as its first argument. */
int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "--then-fail") != 0)
        return hwtally_bench_main(argc, argv);

    int status = hwtally_bench_main(argc - 1, argv + 1);
    return status == 0 ? 7 : status;
}
