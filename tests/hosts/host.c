/* A host that does one thing that real programs do, and checks that the library did not get in its way.
 *   host SCENARIO [ARGUMENT] */
#include "host.h"

#include <sys/wait.h>

void fail_expectation(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: expected %s (errno %d)\n", file, line, condition, errno);
    _exit(1);
}

void fault_in_region(const char *name, size_t pages)
{
    char *memory = fresh_pages(pages);
    int failed = hwtally_region_begin(name);
    touch_pages(memory, pages);
    failed |= hwtally_region_end(name);
    EXPECT(!failed);
    free_pages(memory, pages);
}

void run_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, nullptr, work, argument) == 0);
    EXPECT(pthread_join(thread, nullptr) == 0);
}

void wait_for_success(pid_t child)
{
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    const struct scenario *const lists[] = {descriptor_scenarios, memory_scenarios, process_scenarios,
                                            thread_scenarios};
    for (size_t i = 0; argc > 1 && i < sizeof lists / sizeof(const struct scenario *); i++) {
        for (const struct scenario *scenario = lists[i]; scenario->name; scenario++) {
            if (strcmp(scenario->name, argv[1]) != 0)
                continue;
            scenario->run(argc > 2 ? argv[2] : "");
            return 0;
        }
    }
    return 99;
}
