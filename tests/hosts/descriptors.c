/* Hosts that have their own ideas about descriptors and counters. */
#include "host.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <wchar.h>

enum { MOST_TAKEN = 64 };

static int taken[MOST_TAKEN];
static size_t taken_count;

/* Puts a file of the host's on every number that the library has, so that any use of one shows. */
static void take_over_descriptors(int file)
{
    EXPECT(file >= 0);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    taken_count = 0;
    for (int number = 3; number < (int)limit.rlim_cur && number < 20000 && taken_count < MOST_TAKEN; number++)
        if (number != file && fcntl(number, F_GETFD) >= 0)
            taken[taken_count++] = dup2(file, number);
}

static int open_input(void)
{
    static const char bytes[4096];
    int file = open("input", O_RDWR | O_CREAT | O_TRUNC, 0600);
    EXPECT(file >= 0);
    EXPECT(write(file, bytes, sizeof bytes) == sizeof bytes && lseek(file, 0, SEEK_SET) == 0);
    return file;
}

static void expect_untouched(int file)
{
    EXPECT(lseek(file, 0, SEEK_CUR) == 0);
    for (size_t i = 0; i < taken_count; i++)
        EXPECT(fcntl(taken[i], F_GETFD) == 0);
}

static void reuse_numbers(const char *)
{
    fault_in_region("before", 100);
    fault_in_region("hit", 100);
    int file = open_input();
    {
        HWTALLY_REGION("around");
        {
            HWTALLY_REGION("hit");
            take_over_descriptors(file);
            take_faults(1000);
        }
        fault_in_region("inside", 1000);
    }
    sleep_times(3);
    fault_in_region("after", 1000);
    expect_untouched(file);

    pid_t child = fork();
    if (child == 0) {
        expect_untouched(file);
        _exit(0);
    }
    wait_for_success(child);
}

/* The log is flushed after the library's last word, through a number that was the library's. */
static void log_on_a_reused_number(const char *)
{
    fault_in_region("before", 1);
    take_over_descriptors(open("log", O_WRONLY | O_CREAT | O_APPEND, 0600));
    EXPECT(taken_count > 0);
    static FILE *logs[MOST_TAKEN];
    for (size_t i = 0; i < taken_count; i++) {
        logs[i] = fdopen(taken[i], "a");
        EXPECT(logs[i] && fputs("x", logs[i]) >= 0);
    }
    printf("%zu\n", taken_count);
}

/* Nothing but the close lies between two calls, so only the mapped pages can show what follows it. */
static void close_between_quiet_calls(const char *)
{
    char *memory = fresh_pages(10);
    closefrom(1 << 20);
    for (int call = 0; call < 1000; call++) {
        if (call == 999)
            closefrom(3);
        HWTALLY_REGION("call");
        touch_pages(memory, call == 999 ? 10 : 0);
    }
    closefrom(3);
    fault_in_region("next phase", 1000);
}

static hwtally_value count_faults(hwtally_counters *set, size_t pages, bool closing)
{
    hwtally_value values[2];
    EXPECT(hwtally_start(set) == 0);
    take_faults(pages);
    EXPECT(hwtally_read(set, values, 2) == 0);
    if (closing)
        closefrom(3);
    take_faults(pages);
    EXPECT(hwtally_pause(set) == 0 && hwtally_read(set, values, 2) == 0);
    return values[0];
}

static void close_under_a_set(const char *scope)
{
    hwtally_counters *set =
        hwtally_open("page-faults,task-clock", *scope == 'p' ? HWTALLY_PROCESS : HWTALLY_THREAD, nullptr);
    hwtally_value value = count_faults(set, 1000, false);
    /* After a switch, the start has to read, and finds out. */
    closefrom(3);
    sleep_times(3);
    hwtally_value more = count_faults(set, 1000, false);
    EXPECT(more.status == HWTALLY_COUNTED && more.count >= value.count + 2000 &&
           more.count < 3 * value.count);

    hwtally_reset(set);
    value = count_faults(set, 1000, true);
    hwtally_description description = {.size = sizeof description};
    hwtally_describe(set, 0, &description);
    EXPECT(value.status == HWTALLY_PARTIAL && value.count >= 1000 && value.count < 2000);
    EXPECT(strstr(description.reason, "closed") != nullptr);
    more = count_faults(set, 1000, false);
    EXPECT(more.status == HWTALLY_PARTIAL && more.count >= value.count + 2000);

    hwtally_reset(set);
    EXPECT(count_faults(set, 1000, false).status == HWTALLY_COUNTED);
    int file = open_input();
    take_over_descriptors(file);
    hwtally_stop(set);
    hwtally_close(set);
    expect_untouched(file);
}

static void close_and_drop_root(const char *)
{
    fault_in_region("as root", 100);
    closefrom(3);
    become_ordinary_user();
    fault_in_region("first", 100);
    fault_in_region("as nobody", 1000);
}

static pthread_barrier_t all_marked;

static void *mark_and_stay(void *unused)
{
    fault_in_region("thread", 1);
    pthread_barrier_wait(&all_marked);
    pause();
    return unused;
}

static void expect_own_numbers(const char *)
{
    enum { THREADS = 300 };
    close(STDIN_FILENO);
    pthread_barrier_init(&all_marked, nullptr, THREADS + 1);
    hwtally_counters *set = hwtally_open(nullptr, HWTALLY_PROCESS, nullptr);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&(pthread_t){}, nullptr, mark_and_stay, nullptr) == 0);
    pthread_barrier_wait(&all_marked);

    EXPECT(set && open("/dev/null", O_RDONLY) == STDIN_FILENO);
    for (int number = 3; number < 500; number++)
        EXPECT(open("/dev/null", O_RDONLY) == number);
}

/* As code with counters of its own pauses them. The short intervals are over before any read would be due. */
static void pause_with_prctl(const char *)
{
    hwtally_counters *sets[] = {hwtally_open("page-faults,task-clock", HWTALLY_THREAD, nullptr),
                                hwtally_open("page-faults,task-clock", HWTALLY_PROCESS, nullptr)};
    fault_in_region("short", 5);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    fault_in_region("short", 5);
    for (size_t i = 0; i < 2; i++) {
        hwtally_value value = count_faults(sets[i], 5, false);
        EXPECT(value.status == HWTALLY_COUNTED && value.count >= 10);
        hwtally_close(sets[i]);
    }

    HWTALLY_REGION("long");
    take_faults(1000);
    sleep_times(50);
    prctl(PR_TASK_PERF_EVENTS_ENABLE);
}

static void print_around_a_region(const char *wide)
{
    HWTALLY_REGION("printing");
    if (*wide)
        fwprintf(stderr, L"the host's line\n");
    else
        printf("the host's line\n");
}

const struct scenario descriptor_scenarios[] = {{"reuse-numbers", reuse_numbers},
                                                {"log-on-a-reused-number", log_on_a_reused_number},
                                                {"close-between-quiet-calls", close_between_quiet_calls},
                                                {"close-under-a-set", close_under_a_set},
                                                {"close-and-drop-root", close_and_drop_root},
                                                {"expect-own-numbers", expect_own_numbers},
                                                {"pause-with-prctl", pause_with_prctl},
                                                {"print", print_around_a_region},
                                                {}};
