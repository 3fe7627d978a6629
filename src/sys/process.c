/* Thin wrappers over libc and /proc for ids, threads, the environment and the signal mask. */
#include "sys/process.h"

#include "sys/call.h"
#include "sys/files.h"
#include "sys/pages.h"
#include "sys/simulator.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

int hwt_sys_process_id(void)
{
    return getpid();
}

int hwt_sys_thread_id(void)
{
    return (int)syscall(SYS_gettid);
}

void hwt_sys_thread_name(char name[16])
{
    name[0] = '\0';
    prctl(PR_GET_NAME, name);
}

int hwt_sys_cpu(void)
{
    int saved_errno = errno;
    int cpu = sched_getcpu();
    errno = saved_errno;
    return cpu;
}

int hwt_sys_user_id(void)
{
    return (int)geteuid();
}

static bool is_own_process;

void hwt_sys_claim_process(void)
{
    is_own_process = true;
}

bool hwt_sys_has_host(void)
{
    return !is_own_process;
}

bool hwt_sys_under_valgrind(void)
{
    const char *preloaded = hwt_sys_environment("LD_PRELOAD");
    return hwt_sys_simulated_costs() || (preloaded && strstr(preloaded, "vgpreload"));
}

bool hwt_sys_thread_exists(int id)
{
    return hwt_sys_call(SYS_tgkill, getpid(), id, 0, 0, 0) == 0;
}

bool hwt_sys_task_is_alive(int id)
{
    char text[1024];
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", id);

    /* Without /proc, all that can be told is whether something has the id. */
    if (hwt_sys_read_text(path, text, sizeof text) < 0)
        return kill(id, 0) == 0 || errno == EPERM;

    /* A main thread that has exited looks like a zombie while the others run on. */
    bool is_zombie = strstr(text, "\nState:\tZ") != nullptr;
    bool is_only_thread = strstr(text, "\nThreads:\t1\n") != nullptr;
    return !(is_zombie && is_only_thread);
}

bool hwt_sys_has_other_threads(void)
{
    /* The directory has two links of its own, and one for each thread. */
    enum { LINKS_WITH_ONE_THREAD = 3 };
    struct stat status;
    if (stat("/proc/self/task", &status) < 0)
        return true;
    return status.st_nlink > LINKS_WITH_ONE_THREAD;
}

const char *hwt_sys_environment(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : nullptr;
}

int hwt_sys_set_environment(const char *name, const char *value)
{
    if (setenv(name, value, 1) < 0)
        return -errno;
    return 0;
}

bool hwt_sys_has_environment(void)
{
    return environ != nullptr;
}

sigset_t hwt_sys_block_all_signals(void)
{
    sigset_t all;
    sigfillset(&all);

    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

void hwt_sys_nap(unsigned microseconds)
{
    usleep(microseconds);
}

int hwt_sys_fault_twice(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = hwt_sys_map_pages(2 * page);
    if (!memory)
        return -ENOMEM;

    *(volatile char *)memory = 1;
    *(volatile char *)(memory + page) = 1;

    hwt_sys_unmap_pages(memory, 2 * page);
    return 0;
}
