/* Work whose cost is known in advance, and ways to measure it that owe nothing to hwtally. */
#include "workload.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A sanitizer's bookkeeping would take faults of its own. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

size_t page_size(void)
{
    static size_t size;
    if (!__atomic_load_n(&size, __ATOMIC_RELAXED))
        __atomic_store_n(&size, (size_t)sysconf(_SC_PAGESIZE), __ATOMIC_RELAXED);
    return __atomic_load_n(&size, __ATOMIC_RELAXED);
}

char *fresh_pages(size_t count)
{
    size_t size = (count + 1) * page_size();
    char *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, size, MADV_NOHUGEPAGE);
    /* The spare page brings in the code that touches pages. */
    touch_pages(pages + count * page_size(), 1);
    return pages;
}

UNCHECKED __attribute__((noinline)) void touch_pages(char *pages, size_t count)
{
    for (size_t i = 0, size = page_size(); i < count; i++)
        ((volatile char *)pages)[i * size] = 1;
}

void free_pages(char *pages, size_t count)
{
    munmap(pages, (count + 1) * page_size());
}

void take_faults(size_t count)
{
    char *pages = fresh_pages(count - 1);
    touch_pages(pages, count - 1);
    free_pages(pages, count - 1);
}

static long voluntary_switches(void)
{
    struct rusage usage;
    if (getrusage(RUSAGE_THREAD, &usage) != 0)
        abort();
    return usage.ru_nvcsw;
}

/* A sleep is no switch if its timer fires before the thread has left the CPU, as it can when a hypervisor
 * takes the CPU away, so the switches are counted and not the sleeps. */
void sleep_times(int count)
{
    long goal = voluntary_switches() + count;
    while (voluntary_switches() < goal)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, nullptr);
}

__attribute__((noinline)) void loop_of_two(uint64_t rounds)
{
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__x86_64__)
    __asm__ volatile(".p2align 4; 1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
    while (--rounds)
        __asm__ volatile("");
#endif
}

static cpu_set_t allowed_cpus;

__attribute__((constructor)) static void remember_allowed_cpus(void)
{
    sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
}

bool hop_to_another_cpu(void)
{
    size_t present = (size_t)sched_getcpu();
    for (size_t step = 1; step < CPU_SETSIZE; step++) {
        size_t cpu = (present + step) % CPU_SETSIZE;
        if (!CPU_ISSET(cpu, &allowed_cpus))
            continue;
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(cpu, &only);
        return sched_setaffinity(0, sizeof only, &only) == 0;
    }
    return false;
}

bool filter_system_call(unsigned number, unsigned action, unsigned action_for_others)
{
    struct sock_filter program[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, action_for_others),
    };
    struct sock_fprog filter = {sizeof program / sizeof *program, program};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

uint64_t reads_made(void)
{
    char text[512] = "";
    int descriptor = open("/proc/thread-self/io", O_RDONLY | O_CLOEXEC);
    ssize_t length = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    const char *line = length > 0 ? strstr(text, "syscr:") : nullptr;
    return line ? strtoull(line + strlen("syscr:"), nullptr, 10) + 1 : 0;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC_RAW);
}

uint64_t thread_cpu_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1;
    return *state >> 33;
}

static int open_counter(struct perf_event_attr attr, int leader)
{
    attr.size = sizeof attr;
    return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

int open_by_hand(uint32_t type, uint64_t config, int leader, uint64_t read_format)
{
    struct perf_event_attr attr = {.type = type, .config = config, .read_format = read_format};
    attr.exclude_kernel = attr.exclude_hv = !may_count_kernel();
    return open_counter(attr, leader);
}

uint64_t read_by_hand(int descriptor)
{
    uint64_t count = 0;
    if (read(descriptor, &count, sizeof count) != sizeof count)
        abort();
    return count;
}

bool may_count_kernel(void)
{
    int descriptor =
        open_counter((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, -1);
    return descriptor >= 0 && close(descriptor) == 0;
}

void become_ordinary_user(void)
{
    enum { NOBODY = 65534 };
    if (geteuid() == 0 && (setgroups(0, nullptr) < 0 || setgid(NOBODY) < 0 || setuid(NOBODY) < 0))
        abort();
    /* Changing user cleared this, and without it /proc/self would still be root's. */
    prctl(PR_SET_DUMPABLE, 1);
}

int count_descriptors(void)
{
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        abort();
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}
