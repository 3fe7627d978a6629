/* What the parts of the made-up kernel share. Tests do not include it. */
#ifndef TESTS_FAKE_KERNEL_H
#define TESTS_FAKE_KERNEL_H

#include "machine.h"

/* The first open event from this one on, or nullptr. */
struct fake_event *fake_next_open(struct fake_event *event);

#define EACH_OPEN(event)                                                                                     \
    struct fake_event *event = fake_next_open(fake.events);                                                  \
    event;                                                                                                   \
    (event) = fake_next_open((event) + 1)

/* What the task does while time passes. The library's loop runs an instruction and a cycle a nanosecond. */
enum activity { IN_KERNEL, IN_LOOP, AT_WORK };

/* ---- drivers.c ---- */

/* The counters of one PMU that are taken. Zero it first. */
struct taken {
    unsigned general;
    unsigned fixed; /* a bit for each */
};

/* Finds the PMU and the code for `event->attr`. Gives 0 or a negative errno. */
int fake_init_event(struct fake_event *event);
/* False if the PMU has no counter left for the code. */
bool fake_take_counter(const struct fake_pmu *pmu, struct taken *taken, uint64_t code);
uint64_t fake_cycles_code(const struct fake_pmu *pmu);
bool fake_is_metric(const struct fake_pmu *pmu, uint64_t code);
double fake_rate_of(const struct fake_event *event, enum activity activity);

/* ---- stand_in.c ---- */

/* Changes a hardware event into the software event that stands in for it. */
void fake_stand_in(struct perf_event_attr *attr, int *cpu);

/* ---- scheduler.c ---- */

/* Takes the task's groups off the PMU and places them anew. */
void fake_reschedule(void);
/* Time passes while the task is on its CPU. */
void fake_pass_time(uint64_t time, enum activity activity);
/* As the kernel does whenever it starts or stops an event. */
void fake_update_page(struct fake_event *event);

#endif
