/* The instructions, user and kernel, that each way of measuring counts inside an empty interval, and that it
 * takes in all. It is meant for the guest, where they are exact. */
#include "workload.h"

#include <hwtally.h>
#include <papi.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 20 };

static hwtally_counters *set;
static int papi_set = PAPI_NULL;
static int leader;

static uint64_t by_hwtally(void)
{
    static uint64_t earlier;
    hwtally_value values[8];
    hwtally_start(set);
    hwtally_pause(set);
    hwtally_read(set, values, 8);
    uint64_t counted = values[5].count - earlier;
    earlier = values[5].count;
    return counted;
}

static uint64_t by_papi(void)
{
    long long before[2];
    long long after[2];
    PAPI_read(papi_set, before);
    PAPI_read(papi_set, after);
    return (uint64_t)(after[0] - before[0]);
}

static uint64_t by_read(void)
{
    uint64_t before = read_by_hand(leader);
    return read_by_hand(leader) - before;
}

static void show(const char *name, uint64_t (*measure)(void))
{
    uint64_t least_inside = UINT64_MAX;
    uint64_t least_in_all = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t reading = by_read();
        uint64_t before = read_by_hand(leader);
        uint64_t inside = measure();
        uint64_t in_all = read_by_hand(leader) - before - reading;
        least_inside = inside < least_inside ? inside : least_inside;
        least_in_all = in_all < least_in_all ? in_all : least_in_all;
    }
    printf("  %-52s %6llu inside %6llu in all\n", name, (unsigned long long)least_inside,
           (unsigned long long)least_in_all);
}

int main(void)
{
    leader = open_by_hand(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, -1, 0);
    set = hwtally_open(nullptr, HWTALLY_THREAD, nullptr);
    puts("Instructions for an empty interval");
    show("hwtally: start, pause and read of @default", by_hwtally);
    hwtally_close(set);
    show("two read() calls of one event", by_read);
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        PAPI_set_domain(PAPI_DOM_USER | PAPI_DOM_KERNEL) != PAPI_OK ||
        PAPI_create_eventset(&papi_set) != PAPI_OK || PAPI_add_event(papi_set, PAPI_TOT_INS) != PAPI_OK ||
        PAPI_add_event(papi_set, PAPI_TOT_CYC) != PAPI_OK || PAPI_start(papi_set) != PAPI_OK)
        return fputs("PAPI could not start\n", stderr) >= 0;
    show("two PAPI_read calls of instructions and cycles", by_papi);
    return 0;
}
