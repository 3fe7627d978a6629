/* A made-up machine under the library: a PMU that follows the kernel's rules, and sysfs and /proc trees.
 * Software events go through to the real kernel. */
#ifndef TESTS_FAKE_MACHINE_H
#define TESTS_FAKE_MACHINE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Types from FIRST_MADE_UP_TYPE up are PMUs with no limit on their counters. */
enum { BIG_CORE = PERF_TYPE_RAW, SMALL_CORE = 110, FIRST_MADE_UP_TYPE = 120, MOST_FAKE_EVENTS = 256 };

struct fake_event {
    bool open;
    int descriptor;
    uint64_t id;
    struct perf_event_attr attr;
    int cpu;
    uint32_t pmu;
    struct fake_event *leader;
    bool on;
    bool failed; /* it is pinned, and found no place */
    uint64_t count;
    uint64_t enabled;
    uint64_t running;
    struct perf_event_mmap_page page;
};

extern struct fake_machine {
    unsigned counters;
    unsigned held_by_watchdog; /* the kernel's test at open does not know of these */
    bool dead;
    bool user_access;
    bool refuses_extended_types;
    bool (*lacks)(const struct perf_event_attr *attr, uint32_t pmu);
    int refusal;   /* an errno for every open */
    bool filtered; /* by seccomp */
    bool without_libpfm;
    uint64_t now;          /* the clock stands at this unless it is 0 */
    uint64_t ticks_per_us; /* the tick counter is unsteady if it is 0 */
    uint64_t tick_offset;
    uint64_t register_value; /* what every register holds; a page's offset makes up the rest */
    void (*during_register_read)(void);
    unsigned long reads;
    struct fake_event events[MOST_FAKE_EVENTS];
} fake;

/* Starts a machine with this many counters, and a sysfs that has only the software PMUs and, unless there are
 * no counters, one named cpu. */
void fake_boot(unsigned counters);
void fake_file(const char *path, const char *text);
void fake_pmu_file(const char *pmu, const char *name, const char *text);
void fake_remove(const char *path);

/* The task runs for `time` on a core type. Each group of that type that fits gets `running` of it, or a fair
 * share if that is FAIR_SHARE, and counts `rate` for every nanosecond of that. */
#define FAIR_SHARE UINT64_MAX
void fake_run(uint32_t pmu, uint64_t time, uint64_t running, uint64_t rate);
/* As the kernel does whenever it touches an event: its page is written anew. */
void fake_update_pages(void);
/* The nth open event whose config, apart from any core type, is this. NULL if there is none. */
struct fake_event *fake_find(uint32_t type, uint64_t config, size_t nth);

#endif
