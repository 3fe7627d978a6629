#include "sys/process.h"

#include "sys/files.h"
#include "sys/perf.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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

uint64_t hwt_sys_descriptor_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

uint64_t hwt_sys_next_descriptor(void)
{
    int descriptor = eventfd(0, EFD_CLOEXEC);
    if (descriptor < 0)
        return errno == EMFILE ? hwt_sys_descriptor_limit() : 0;
    hwt_sys_close(descriptor);
    return (uint64_t)descriptor;
}

bool hwt_sys_task_is_alive(int id)
{
    char text[1024];
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", id);
    if (hwt_sys_read_text(path, text, sizeof text) < 0)
        return kill(id, 0) == 0 || errno == EPERM;
    /* A main thread that has exited looks like a zombie while the others run on. */
    return !strstr(text, "\nState:\tZ") || !strstr(text, "\nThreads:\t1\n");
}

bool hwt_sys_has_other_threads(void)
{
    /* The directory has two links of its own, and one for each thread. */
    struct stat status;
    return stat("/proc/self/task", &status) < 0 || status.st_nlink > 3;
}

const char *hwt_sys_environment(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

int hwt_sys_set_environment(const char *name, const char *value)
{
    return setenv(name, value, 1) < 0 ? -errno : 0;
}

static void *map_private(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

int hwt_sys_fault_twice(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = map_private(2 * page);
    if (!memory)
        return -ENOMEM;
    *(volatile char *)memory = 1;
    *(volatile char *)(memory + page) = 1;
    munmap(memory, 2 * page);
    return 0;
}

static uint64_t *wiped_word;

static void wipe_word(void)
{
    *wiped_word = 0;
}

uint64_t *hwt_sys_word_wiped_by_fork(void)
{
    uint64_t *word = LOAD_ACQUIRE(wiped_word);
    if (word)
        return word;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint64_t *fresh = map_private(page);
    if (!fresh)
        return NULL;
    /* Sandboxes such as gVisor lack the advice; there only a fork through libc is seen. */
    bool wiped_by_kernel = madvise(fresh, page, MADV_WIPEONFORK) == 0;
    if (!__atomic_compare_exchange_n(&wiped_word, &word, fresh, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        munmap(fresh, page);
        return word;
    }
    if (!wiped_by_kernel)
        pthread_atfork(NULL, NULL, wipe_word);
    return fresh;
}

static void *close_all(void *argument)
{
    for (const int *descriptor = argument; *descriptor >= 0; descriptor++)
        hwt_sys_close(*descriptor);
    free(argument);
    return NULL;
}

void hwt_sys_close_in_background(int *descriptors_then_minus_one)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, close_all, descriptors_then_minus_one) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    else
        close_all(descriptors_then_minus_one);
}
