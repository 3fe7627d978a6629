/* Fast reads against counters that were opened by hand, under all that could fool them: threads, migration,
 * signal handlers that read, forks, and reads from another thread. STRESS_ROUNDS makes it longer. */
#include "check.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { WORKERS = 6, CLOCK = 0, SWITCHES = 1, FAULTS = 3, CLOCK_SLACK_NS = 20000 };

/* By the independent counters. */
struct truth {
    uint64_t clock;
    uint64_t faults;
};

struct worker {
    pthread_t thread;
    uint64_t seed;
    hwtally_counters *set;
    int clock;
    int faults;
    struct truth before_start;
    struct truth after_start;
    atomic_bool ready;
};

struct disagreement {
    const char *what;
    uint64_t least;
    uint64_t count;
    uint64_t most;
};

static struct worker workers[WORKERS];
static thread_local struct worker *self;
static atomic_ulong disagreements;
static struct disagreement first_disagreement;
static atomic_ulong checks;
static atomic_int working = WORKERS;
static pthread_barrier_t all_done;

/* The planted bug: arming is skipped without a word, so faults go unnoticed. */
static bool arming_is_broken;
int __real_hwt_sys_perf_set_period(int descriptor, uint64_t period);
int __wrap_hwt_sys_perf_set_period(int descriptor, uint64_t period);
int __wrap_hwt_sys_perf_set_period(int descriptor, uint64_t period)
{
    return arming_is_broken && self && self->ready ? 0 : __real_hwt_sys_perf_set_period(descriptor, period);
}

static struct truth truth_of(const struct worker *worker)
{
    return (struct truth){read_by_hand(worker->clock), read_by_hand(worker->faults)};
}

/* It runs in signal handlers too, so the first disagreement is kept and printed later. */
static void expect_between(const char *what, uint64_t least, uint64_t count, uint64_t most)
{
    if ((int64_t)(count - least) >= 0 && (int64_t)(most - count) >= 0)
        return;
    if (disagreements++ == 0)
        first_disagreement = (struct disagreement){what, least, count, most};
}

/* A read must lie between the truths before and after it, whenever within the start the set began. */
static void check(const struct worker *worker)
{
    hwtally_value values[4];
    struct truth before = truth_of(worker);
    expect_between("a read's error", 0, (uint64_t)-hwtally_read(worker->set, values, 4), 0);
    struct truth after = truth_of(worker);
    expect_between("faults", before.faults - worker->after_start.faults, values[FAULTS].count,
                   after.faults - worker->before_start.faults);
    expect_between("the clock", before.clock - worker->after_start.clock - CLOCK_SLACK_NS - before.clock / 50,
                   values[CLOCK].count,
                   after.clock - worker->before_start.clock + CLOCK_SLACK_NS + after.clock / 50);
    checks++;
}

static uint64_t switches_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

static void check_switches(const struct worker *worker)
{
    uint64_t outer = switches_so_far();
    uint64_t first = value_at(worker->set, SWITCHES).count;
    uint64_t inner = switches_so_far();
    sleep_times(1);
    inner = switches_so_far() - inner;
    uint64_t counted = value_at(worker->set, SWITCHES).count - first;
    expect_between("switches", inner, counted, switches_so_far() - outer);
}

static void check_in_handler([[maybe_unused]] int signal)
{
    int saved = errno;
    if (self && self->ready)
        check(self);
    errno = saved;
}

static void fork_and_close(const struct worker *worker)
{
    pid_t child = fork();
    if (child == 0)
        _exit(hwtally_pause(worker->set) != -ESTALE || hwtally_close(worker->set) != 0);
    int status = -1;
    waitpid(child, &status, 0);
    expect_between("a child's status", 0, (uint64_t)status, 0);
}

static void disturb(struct worker *worker)
{
    hwtally_value values[4];
    uint64_t choice = next_random(&worker->seed) % 1000;
    if (choice < 200)
        take_faults(1 + choice % 3);
    else if (choice < 220)
        check_switches(worker);
    else if (choice < 230)
        hop_to_another_cpu();
    else if (choice == 230 && !SANITIZED)
        fork_and_close(worker);
    /* Runs of quiet reads keep the tripwire armed, and give signals something to interrupt. */
    for (uint64_t i = choice >= 500 ? choice - 500 : 0; i > 0; i--)
        hwtally_read(worker->set, values, 4);
}

static void *work(void *argument)
{
    const char *setting = getenv("STRESS_ROUNDS");
    self = argument;
    self->clock = open_by_hand(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, -1, 0);
    self->faults = open_by_hand(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, -1, 0);
    self->set = open_set(SOFTWARE_EVENTS, HWTALLY_THREAD);
    self->before_start = truth_of(self);
    hwtally_start(self->set);
    self->after_start = truth_of(self);
    self->ready = true;
    for (long round = setting ? strtol(setting, nullptr, 10) : 10000 / (1 + 9 * SANITIZED); round > 0;
         round--) {
        disturb(self);
        check(self);
    }
    working--;
    pthread_barrier_wait(&all_done);
    return nullptr;
}

static void stress(void)
{
    need_perf();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = check_in_handler, .sa_flags = SA_RESTART}, nullptr);
    pthread_barrier_init(&all_done, nullptr, WORKERS + 1);
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i].seed = i + 1;
        pthread_create(&workers[i].thread, nullptr, work, &workers[i]);
    }
    for (uint64_t seed = 99; working > 0; usleep(20)) {
        struct worker *worker = &workers[next_random(&seed) % WORKERS];
        if (worker->ready && next_random(&seed) % 2)
            check(worker);
        else if (worker->ready)
            pthread_kill(worker->thread, SIGUSR1);
    }
    pthread_barrier_wait(&all_done);
    for (size_t i = 0; i < WORKERS; i++) {
        pthread_join(workers[i].thread, nullptr);
        hwtally_close(workers[i].set);
    }
    printf("%lu of %lu checks disagreed\n", disagreements, checks);
    if (disagreements > 0)
        printf("First, %s: %" PRIu64 " is not between %" PRIu64 " and %" PRIu64 "\n", first_disagreement.what,
               first_disagreement.count, first_disagreement.least, first_disagreement.most);
    fflush(stdout); /* a failed assertion aborts */
}

static void no_fast_read_disagrees(void)
{
    stress();
    assert_int_equal(disagreements, 0);
}

static void a_planted_bug_is_found(void)
{
    arming_is_broken = true;
    stress();
    assert_true(disagreements > 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ISOLATED(no_fast_read_disagrees), ISOLATED(a_planted_bug_is_found)};
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
