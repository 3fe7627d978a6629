/* What a region's begin and end cost, in clock reads. */
#include "timing.h"
#include "workload.h"

#include <hwtally.h>
#include <pthread.h>
#include <stdatomic.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { MOST_NAMES = 10000 };
static char names[MOST_NAMES][24];
static atomic_bool neighbour_may_stop;

static void mark_one(void *, long repeats)
{
    for (long i = 0; i < repeats; i++) {
        hwtally_region_begin("parse");
        hwtally_region_end("parse");
    }
}

static void mark_in_block(void *, long repeats)
{
    HWTALLY_REGION("outer");
    for (long i = 0; i < repeats; i++) {
        HWTALLY_REGION("parse");
    }
}

static void mark_many(void *how_many, long repeats)
{
    for (long i = 0, name = 0, count = *(const long *)how_many; i < repeats;
         i++, name = name + 1 < count ? name + 1 : 0) {
        hwtally_region_begin(names[name]);
        hwtally_region_end(names[name]);
    }
}

static void mark_with_items(void *, long repeats)
{
    for (long i = 0; i < repeats; i++) {
        HWTALLY_REGION("batch");
        hwtally_region_items(8);
    }
}

/* The order is too long for a marker, or the CPU, to learn. */
static void mark_at_random(void *, long repeats)
{
    static uint64_t seed = 1;
    for (long i = 0; i < repeats; i++) {
        const char *name = names[next_random(&seed) % MOST_NAMES];
        hwtally_region_begin(name);
        hwtally_region_end(name);
    }
}

static int ignore_region(const hwtally_region_totals *, void *)
{
    return 0;
}

static void read_regions(void *, long repeats)
{
    for (long i = 0; i < repeats; i++)
        hwtally_regions_read(ignore_region, nullptr);
}

static void print_regions(void *stream, long repeats)
{
    for (long i = 0; i < repeats; i++)
        hwtally_regions_print(stream, "json");
}

static void race_readers(const char *title, long repeats)
{
    FILE *null = fopen("/dev/null", "w");
    if (!null)
        return;

    struct contender readers[] = {{"hwtally_regions_read", read_regions, nullptr, repeats, 0},
                                  {"hwtally_regions_print, as JSON", print_regions, null, repeats, 0}};
    race(title, readers, LENGTH(readers), 5);
    fclose(null);
}

static void *keep_busy(void *unused)
{
    while (!neighbour_may_stop)
        mark_one(unused, 1000);
    return nullptr;
}

static void *mark_once(void *unused)
{
    mark_many(&(long){10}, unused ? 0 : 10);
    return nullptr;
}

static void run_threads(void *idle, long repeats)
{
    for (long i = 0; i < repeats; i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, mark_once, idle);
        pthread_join(thread, nullptr);
    }
}

static void end_session(void *, [[maybe_unused]] long repeats)
{
    hwtally_session_end();
}

static void race_markers(const char *title)
{
    struct contender contenders[] = {{"clock_gettime", read_clock_repeatedly, nullptr, 10000, 0},
                                     {"begin + end", mark_one, nullptr, 10000, 0},
                                     {"HWTALLY_REGION, nested", mark_in_block, nullptr, 10000, 0},
                                     {"HWTALLY_REGION, with items", mark_with_items, nullptr, 10000, 0},
                                     {"10 names in turn", mark_many, &(long){10}, 10000, 0},
                                     {"1,000 names in turn", mark_many, &(long){1000}, 10000, 0},
                                     {"10,000 names in turn", mark_many, &(long){MOST_NAMES}, 30000, 0}};
    race(title, contenders, LENGTH(contenders), 61);
}

int main(void)
{
    for (int i = 0; i < MOST_NAMES; i++)
        snprintf(names[i], sizeof names[i], "request-type-%d", i);
    race_markers("Dormant");
    hwtally_session_options options = {sizeof options, .output = "/dev/null", .format = "json"};
    if (hwtally_session_configure(&options, nullptr) < 0 || hwtally_session_start() < 0)
        return 1;
    mark_many(&(long){10}, 10000);
    race_readers("\nThe totals so far of 10 regions", 100);
    race_markers("\nAwake, with the default events");

    struct contender at_random[] = {{"clock_gettime", read_clock_repeatedly, nullptr, 10000, 0},
                                    {"10,000 names at random", mark_at_random, nullptr, 30000, 0}};
    race("\nIn no order", at_random, LENGTH(at_random), 61);
    race_readers("\nThe totals so far of 10,000 regions", 1);

    pthread_t neighbour;
    pthread_create(&neighbour, nullptr, keep_busy, nullptr);
    race_markers("\nBeside a second thread that marks regions too");
    neighbour_may_stop = true;
    pthread_join(neighbour, nullptr);

    struct contender threads[] = {{"marking nothing", run_threads, names, 100, 0},
                                  {"marking ten regions", run_threads, nullptr, 100, 0}};
    race("\nA thread's whole life", threads, LENGTH(threads), 10);
    race("\nThe JSON report of those 10,000 regions and 1,000 threads",
         &(struct contender){"hwtally_session_end", end_session, nullptr, 1, 0}, 1, 1);
    return 0;
}
