/* Counts a piece of code, and uses the values. */
#include <hwtally.h>
#include <stdlib.h>

int main(void)
{
    hwtally_error error;
    hwtally_counters *counters = hwtally_open("page-faults,task-clock,instructions", HWTALLY_THREAD, &error);
    if (!counters) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    volatile char *memory = malloc((size_t)1001 * 4096);

    hwtally_start(counters);
    for (size_t page = 1; memory && page <= 1000; page++)
        memory[page * 4096] = 1;
    hwtally_pause(counters);

    hwtally_value values[3];
    hwtally_read(counters, values, 3);
    if (values[0].status == HWTALLY_COUNTED)
        printf("Touching 1000 pages took %llu page faults.\n\n", (unsigned long long)values[0].count);
    hwtally_print(counters, stdout);
    hwtally_close(counters);
    free((void *)memory);
    return 0;
}
