/* What the parts of the `host` program share. */
#ifndef TESTS_HOSTS_HOST_H
#define TESTS_HOSTS_HOST_H

#include "workload.h"

#include <errno.h>
#include <hwtally.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Ends the program with a message unless the condition holds. */
#define EXPECT(condition) ((condition) ? (void)0 : fail_expectation(#condition, __FILE__, __LINE__))
[[noreturn]] void fail_expectation(const char *condition, const char *file, int line);

void fault_in_region(const char *name, size_t pages);
void run_thread(void *(*work)(void *), void *argument);
void wait_for_success(pid_t child);

/* Each list ends with an empty one. */
struct scenario {
    const char *name;
    void (*run)(const char *argument);
};
extern const struct scenario descriptor_scenarios[];
extern const struct scenario memory_scenarios[];
extern const struct scenario process_scenarios[];
extern const struct scenario thread_scenarios[];

#endif
