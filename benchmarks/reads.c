/* What reading counters costs, beside the ways that programs do it by hand. Run it with "ordinary" to drop
 * root. */
#include "timing.h"
#include "workload.h"

#include <hwtally.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define GROUP_FORMAT (PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

enum { MANY = 150 };
static hwtally_value values[MANY];
static uint64_t words[3 + MANY];

struct by_hand {
    int descriptors[MANY];
    size_t count;
};

/* The four default software events, over and over. */
static struct by_hand open_group(size_t count)
{
    static const uint64_t configs[] = {PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CONTEXT_SWITCHES,
                                       PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_PAGE_FAULTS};
    struct by_hand group = {.count = count};
    for (size_t i = 0; i < count; i++)
        group.descriptors[i] =
            open_by_hand(PERF_TYPE_SOFTWARE, configs[i % 4], i ? group.descriptors[0] : -1, GROUP_FORMAT);
    ioctl(group.descriptors[0], PERF_EVENT_IOC_DISABLE, 0);
    ioctl(group.descriptors[0], PERF_EVENT_IOC_ENABLE, 0);
    return group;
}

static void close_group(struct by_hand *group)
{
    while (group->count)
        close(group->descriptors[--group->count]);
}

static hwtally_counters *open_set(const char *events, hwtally_scope scope)
{
    hwtally_error error;
    hwtally_counters *set = hwtally_open(events, scope, &error);
    if (!set) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return set;
}

static hwtally_counters *open_like_group(size_t count)
{
    static const char *const names[] = {"task-clock", "cs", "migrations", "faults"};
    char events[MANY * 12];
    char *end = events;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(stpcpy(end, i ? "," : ""), names[i % 4]);
    return open_set(events, HWTALLY_THREAD);
}

static void read_set(void *set, long repeats)
{
    hwtally_start(set);
    for (long i = 0; i < repeats; i++)
        hwtally_read(set, values, MANY);
    hwtally_pause(set);
}

static void start_and_pause(void *set, long repeats)
{
    for (long i = 0; i < repeats; i++) {
        hwtally_start(set);
        hwtally_pause(set);
    }
}

static void read_group(void *group, long repeats)
{
    for (long i = 0; i < repeats; i++)
        if (read(((struct by_hand *)group)->descriptors[0], words, sizeof words) < 0)
            abort();
}

static void toggle(const struct by_hand *group, unsigned flags, long repeats)
{
    for (long i = 0; i < repeats; i++) {
        ioctl(group->descriptors[0], PERF_EVENT_IOC_DISABLE, flags);
        ioctl(group->descriptors[0], PERF_EVENT_IOC_ENABLE, flags);
    }
}

static void switch_leader(void *group, long repeats)
{
    toggle(group, 0, repeats);
}

/* As many programs do it, although switching the leader is enough. */
static void switch_members(void *group, long repeats)
{
    toggle(group, PERF_IOC_FLAG_GROUP, repeats);
}

static void race_reads(size_t events)
{
    hwtally_counters *set = open_like_group(events);
    struct by_hand group = open_group(events);
    struct contender contenders[] = {
        {"clock_gettime", read_clock_repeatedly, nullptr, 5000, 0},
        {"hwtally_read", read_set, set, 5000, 0},
        {"group read()", read_group, &group, 200, 0},
        {"hwtally_start + hwtally_pause", start_and_pause, set, 2500, 0},
        {"ioctl disable + enable, of the leader", switch_leader, &group, 30, 0},
        {"ioctl disable + enable, of each member", switch_members, &group, 3, 0}};
    char title[64];
    snprintf(title, sizeof title, "%zu software events, running", events);
    race(title, contenders, LENGTH(contenders), 301);
    printf("  a read is %.1fx faster than read(); start + pause is %.1fx faster than the ioctl pair\n\n",
           contenders[2].median_ns / contenders[1].median_ns,
           contenders[4].median_ns / contenders[3].median_ns);
    close_group(&group);
    hwtally_close(set);
}

/* Every open counter adds to the cost of a fault, so each side's exist only during its own turn. */
struct faulting {
    bool by_hand;
    long faults_between_reads;
};

static void fault_and_read(void *context, long faults)
{
    const struct faulting *how = context;
    struct by_hand group = how->by_hand ? open_group(4) : (struct by_hand){};
    hwtally_counters *set = how->by_hand ? nullptr : open_like_group(4);
    char *pages = fresh_pages((size_t)faults);
    hwtally_start(set);
    for (long done = 0; done < faults; done += how->faults_between_reads) {
        touch_pages(pages + (size_t)done * page_size(), (size_t)how->faults_between_reads);
        if (set)
            hwtally_read(set, values, MANY);
        else
            read_group(&group, 1);
    }
    free_pages(pages, (size_t)faults);
    hwtally_close(set);
    close_group(&group);
}

static void race_faults(const char *title, long faults_between_reads)
{
    struct contender contenders[] = {
        {"counted by hand, for each fault", fault_and_read, &(struct faulting){true, faults_between_reads},
         100000, 0},
        {"counted by hwtally", fault_and_read, &(struct faulting){false, faults_between_reads}, 100000, 0}};
    race(title, contenders, LENGTH(contenders), 21);
}

static void open_and_close(void *events, long repeats)
{
    for (long i = 0; i < repeats; i++) {
        if (events) {
            hwtally_close(open_set(events, HWTALLY_THREAD));
        } else {
            struct by_hand group = open_group(4);
            close_group(&group);
        }
    }
}

static void race_the_rest(void)
{
    hwtally_counters *defaults = open_set(nullptr, HWTALLY_THREAD);
    struct contender contenders[] = {{"clock_gettime", read_clock_repeatedly, nullptr, 5000, 0},
                                     {"hwtally_read", read_set, defaults, 5000, 0},
                                     {"hwtally_start + hwtally_pause", start_and_pause, defaults, 2500, 0}};
    race("\n@default, with whatever hardware events this machine has", contenders, LENGTH(contenders), 301);
    hwtally_close(defaults);

    char events[] = SOFTWARE_EVENTS;
    struct contender opening[] = {{"by hand", open_and_close, nullptr, 10, 0},
                                  {"hwtally", open_and_close, events, 10, 0}};
    race("\nOpening and closing four software events", opening, LENGTH(opening), 51);
}

static void *wait_for_ever(void *unused)
{
    while (!unused)
        pause();
    return nullptr;
}

static void race_process(int more_threads, const char *title)
{
    for (int i = 0; i < more_threads; i++)
        pthread_create(&(pthread_t){}, nullptr, wait_for_ever, nullptr);
    hwtally_counters *set = hwtally_open(SOFTWARE_EVENTS, HWTALLY_PROCESS, nullptr);
    struct contender contenders[] = {{"hwtally_read", read_set, set, more_threads ? 10 : 200, 0}};
    if (set)
        race(title, contenders, LENGTH(contenders), 21);
    hwtally_close(set);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "ordinary") == 0)
        become_ordinary_user();
    printf("As %s\n\n", may_count_kernel() ? "a user who may count the kernel" : "an ordinary user");
    race_reads(4);
    race_reads(1);
    race_reads(MANY);
    race_faults("100,000 faults in one interval", 100000);
    race_faults("One fault between every two reads", 1);
    race_the_rest();
    race_process(0, "\nProcess scope, one thread");
    race_process(999, "Process scope, 1,000 threads");
    return 0;
}
