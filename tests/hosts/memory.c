/* Hosts that mark a great many regions, or limit, lock or use up their memory. */
#include "host.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>

static void mark_names(const char *count)
{
    for (long i = 0, end = strtol(count, nullptr, 10); i < end; i++) {
        char name[32];
        snprintf(name, sizeof name, "request %ld", i);
        HWTALLY_REGION(name);
    }
}

/* Leaves that many KiB of the limit on address space. */
static void use_up_memory(const char *spare_kib)
{
    mark_names("1000");
    static void *volatile blocks[2];
    blocks[0] = malloc(strtoul(spare_kib, nullptr, 10) << 10);
    while ((blocks[1] = malloc(4096)))
        continue;
    free(blocks[0]); // NOLINT(clang-analyzer-unix.Malloc): the other blocks are meant to stay
}

static void lower_the_address_limit(const char *count)
{
    fault_in_region("before", 10);
    EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){100 << 20, 100 << 20}) == 0);
    char *volatile block = malloc(60 << 20);
    EXPECT(block != nullptr);
    mark_names(count);
    free(block);
}

/* For an ordinary user, mlockall fails unless the whole address space is within the limit. */
static void become_a_user_who_may_lock(void)
{
    enum { MOST_LOCKED = 64 << 20 };
    /* Where the limit cannot be raised, the present one may do. */
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){MOST_LOCKED, MOST_LOCKED});
    become_ordinary_user();
}

/* With regions dormant, this tells whether the limit leaves room for lock_memory. */
static void try_locking(const char *)
{
    enum { FOR_COUNTING = 2 << 20 };
    become_a_user_who_may_lock();
    EXPECT(mmap(nullptr, FOR_COUNTING, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    if (mlockall(MCL_CURRENT) == 0)
        return;
    puts("the limit on locked memory is too low");
    exit(77);
}

static void lock_memory(const char *count)
{
    become_a_user_who_may_lock();
    fault_in_region("before", 10);
    EXPECT(mlockall(MCL_CURRENT) == 0);
    mark_names(count);
}

/* Prints how many begins succeeded and how many were refused while no address space was left. The refused
 * ones ask for more than a whole ledger. */
static void mark_with_no_room(const char *)
{
    enum { TRIES = 300000 };
    char name[1000];
    struct rlimit before;
    mark_names("1100");
    EXPECT(getrlimit(RLIMIT_AS, &before) == 0 &&
           setrlimit(RLIMIT_AS, &(struct rlimit){0, before.rlim_max}) == 0);
    int begun = 0;
    for (int i = 0; i < TRIES; i++) {
        snprintf(name, sizeof name, "%0999d", i);
        begun += hwtally_region_begin(name) == 0;
        EXPECT(hwtally_region_end(name) == 0);
    }

    EXPECT(setrlimit(RLIMIT_AS, &before) == 0);
    fault_in_region("after", 10);
    printf("%d %d\n", 1100 + begun, TRIES - begun);
}

static void close_all_then_mark_names(const char *count)
{
    closefrom(3);
    mark_names(count);
}

/* The kernel sends SIGKILL at the first write to a file in this directory. With enough names, that write is a
 * small part of the report. */
static void die_while_reporting(const char *count)
{
    mark_names(count);
    int watcher = inotify_init1(IN_CLOEXEC);
    EXPECT(watcher >= 0 && inotify_add_watch(watcher, ".", IN_MODIFY) >= 0);
    EXPECT(fcntl(watcher, F_SETOWN, getpid()) == 0 && fcntl(watcher, F_SETSIG, SIGKILL) == 0);
    EXPECT(fcntl(watcher, F_SETFL, O_ASYNC) == 0);
}

const struct scenario memory_scenarios[] = {{"names", mark_names},
                                            {"use-up-memory", use_up_memory},
                                            {"lower-the-address-limit", lower_the_address_limit},
                                            {"mark-with-no-room", mark_with_no_room},
                                            {"try-locking", try_locking},
                                            {"lock-memory", lock_memory},
                                            {"close-then-names", close_all_then_mark_names},
                                            {"die-while-reporting", die_while_reporting},
                                            {}};
