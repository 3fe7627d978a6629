/* Work of known cost, and hand-opened counters: the truths that tests and benchmarks go by. */
#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define SOFTWARE_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"

/* Pages that will each take one fault when they are first written. Aborts if there is no memory. */
char *fresh_pages(size_t count);
void touch_pages(char *pages, size_t count);
void free_pages(char *pages, size_t count);
size_t page_size(void);
/* All three at once. */
void take_faults(size_t count);

/* Sleeps until the thread has left the CPU that many times of its own accord. */
void sleep_times(int count);
/* Exactly two instructions a round, on x86-64 and arm64. `rounds` is at least 1. */
void loop_of_two(uint64_t rounds);
/* Moves the calling thread to the next of the CPUs that the process may use. False if there is only one. */
bool hop_to_another_cpu(void);
/* Installs a seccomp filter. */
bool filter_system_call(unsigned number, unsigned action, unsigned action_for_others);
/* The calling thread's read() calls so far, as the kernel counts them, or 0 if it does not. It adds one
 * itself. */
uint64_t reads_made(void);

uint64_t now_ns(void);
uint64_t thread_cpu_ns(void);
uint64_t next_random(uint64_t *state);

/* A counter on the calling thread that owes nothing to hwtally. It counts the kernel too if that is allowed.
 * Gives its descriptor, or -1. */
int open_by_hand(uint32_t type, uint64_t config, int leader, uint64_t read_format);
uint64_t read_by_hand(int descriptor);
bool may_count_kernel(void);
/* If the process is root, it becomes nobody. */
void become_ordinary_user(void);
int count_descriptors(void);

#endif
