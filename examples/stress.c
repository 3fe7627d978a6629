/* A stress run: three named workloads with four forked workers each, reported as YAML on stderr. */
#include <hwtally.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const workloads[] = {"cpu", "memory", "sleep"};

static void run_workload(int workload)
{
    volatile char *memory = malloc((size_t)1000 * 4096);
    for (size_t round = 0; memory && round < 1000; round++) {
        for (volatile int i = 0; workload == 0 && i < 5000; i++)
            continue;
        if (workload == 1)
            memory[round * 4096] = 1;
        if (workload == 2 && round % 20 == 0)
            usleep(100);
    }
    free((void *)memory);
}

int main(void)
{
    hwtally_session_configure(&(hwtally_session_options){sizeof(hwtally_session_options), .format = "yaml"},
                              NULL);
    hwtally_session_start();
    for (int worker = 0; worker < 12; worker++) {
        if (fork() != 0)
            continue;
        /* Process scope counts a worker with any threads and children of its own. */
        hwtally_counters *counters = hwtally_open(NULL, HWTALLY_PROCESS, NULL);
        hwtally_start(counters);
        run_workload(worker / 4);
        hwtally_pause(counters);
        _exit(hwtally_record(workloads[worker / 4], counters) < 0);
    }
    while (wait(NULL) > 0)
        continue;
    return hwtally_session_end() < 0;
}
