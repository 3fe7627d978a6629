/* A made-up machine under the library: PMUs, the kernel's perf core above them, and sysfs and /proc trees.
 * Its rules are those of Linux 6.12, and comments name the kernel function that each comes from. Software
 * events go through to the real kernel.
 *
 * The machine has one CPU of each core type, and one task. */
#ifndef TESTS_FAKE_MACHINE_H
#define TESTS_FAKE_MACHINE_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_FAKE_EVENTS = 256, MOST_FAKE_PMUS = 8, MOST_FAKE_RATES = 24 };

/* The CPUs of a hybrid machine, which are also the indexes of their PMUs. Any other has only the first. */
enum { BIG_CORE, SMALL_CORE };

constexpr uint64_t MILLISECONDS = 1'000'000;
/* Groups that do not fit together are rotated this often. */
constexpr uint64_t TICK = 4 * MILLISECONDS;

enum driver { DRIVER_PLAIN, DRIVER_INTEL, DRIVER_AMD, DRIVER_ARM, DRIVER_WHOLE_MACHINE };

struct fake_rate {
    uint64_t code;
    double per_ns;
};

struct fake_pmu {
    const char *name;
    uint32_t type;
    enum driver driver;
    unsigned counters;        /* the general ones; Intel and Arm have fixed ones besides */
    unsigned topdown_metrics; /* Intel: how many fractions its metrics register holds */
    uint64_t common_events;   /* Arm: a bit for each of the first 64 events that the core has */
    uint32_t lacks_generic;   /* a bit for each PERF_TYPE_HARDWARE event that its table leaves out */

    /* What others have on the PMU. The kernel's test at open knows of neither. */
    bool has_watchdog; /* a pinned cycles event */
    unsigned held;     /* by events that count the whole CPU, and are not pinned */

    /* What the task's work makes each event count. Events that are not listed count at `rate`. */
    double rate;
    struct fake_rate rates[MOST_FAKE_RATES];
};

struct fake_event {
    bool open;
    int descriptor;
    uint64_t id;
    struct perf_event_attr attr;
    int cpu;
    struct fake_pmu *pmu;
    uint64_t code; /* in the PMU's own terms */
    bool is_software;
    struct fake_event *leader;

    bool on;
    bool failed;   /* it is pinned, and found no place */
    bool active;   /* it is on the PMU */
    uint64_t turn; /* groups are scheduled in the order of this */
    double count;
    uint64_t enabled;
    uint64_t running;
    struct perf_event_mmap_page page;
};

extern struct fake_machine {
    struct fake_pmu pmus[MOST_FAKE_PMUS];
    size_t pmu_count;
    int cpu;          /* that the task is on */
    unsigned release; /* of Linux: 612, 601 or 510. Only the Arm driver differs among them. */
    bool dead;        /* events run, and count nothing */
    bool user_access;
    bool may_not_count_cpus; /* perf_event_paranoid is above 0 for this user */
    int refusal;             /* an errno for every open */
    bool filtered;           /* by seccomp */
    bool without_libpfm;
    bool stands_in; /* the real kernel counts, as stand_in.c says */

    uint64_t now;          /* the clock stands at this unless it is 0 */
    uint64_t call_ns;      /* what each read() and ioctl takes. No event happens in that time. */
    uint64_t ticks_per_us; /* the tick counter is unsteady if it is 0 */
    uint64_t tick_offset;

    void (*during_register_read)(void);
    void (*command)(void); /* the work of each command that is launched */
    unsigned long reads;
    struct fake_event events[MOST_FAKE_EVENTS];
} fake;

/* ---- Starting a machine: shapes.c ---- */

/* A PMU named cpu with this many counters, all alike, or no PMU for 0. */
void fake_boot(unsigned counters);

enum shape {
    SKYLAKE, /* with SMT and the NMI watchdog */
    SKYLAKE_WITHOUT_SMT,
    ICE_LAKE,
    SAPPHIRE_RAPIDS,
    SAPPHIRE_RAPIDS_VM,
    ALDER_LAKE,
    ZEN_3,
    ZEN_4, /* with the NMI watchdog */
    ZEN_5,
    NEOVERSE_N1,
    NEOVERSE_V1,
    NEOVERSE_N2, /* r0p0, which has an erratum */
    NEOVERSE_V3,
    BIG_LITTLE, /* Cortex-A72 and Cortex-A53 */
    SHAPES
};

void fake_boot_as(enum shape shape);
struct fake_pmu *fake_add_pmu(struct fake_pmu pmu);
void fake_set_rate(int core, uint64_t code, double per_ns);

/* ---- Its files: files.c ---- */

/* Starts an empty tree. */
void fake_new_files(void);
void fake_file(const char *path, const char *text);
void fake_pmu_file(const char *pmu, const char *name, const char *text);
void fake_remove(const char *path);

/* ---- What the task does: scheduler.c ---- */

void fake_run(uint64_t time);
void fake_sleep(uint64_t time);
void fake_move_to(int cpu);
/* From now on, that many counters of the task's CPU are taken by unpinned events that count the whole CPU. */
void fake_hold(unsigned counters);

/* False if the open events would make the kernel fail a fork. */
bool fake_can_fork(void);
/* The nth open event whose config, apart from any core type, is this. nullptr if there is none. */
struct fake_event *fake_find(uint32_t type, uint64_t config, size_t nth);

#endif
