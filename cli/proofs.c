/* Each proof counts an interval with much work in it and the same interval with almost none. The difference
 * is the work alone, whatever the library and the sleep or move add to both. */
#include "proofs.h"

#include "base/units.h"
#include "event/pmu.h"
#include "set/set.h"
#include "sys/affinity.h"
#include "sys/clock.h"
#include "sys/loop.h"
#include "sys/process.h"

#include <stdlib.h>

enum { TRIES = 7, LARGEST_DISTURBANCE = 100000, SLEEP_US = 1000, MOST_IN_AN_EMPTY_INTERVAL = 5000 };
enum { INSTRUCTIONS_IN_A_MOVE = 10000 };
enum { MULTIPLEXED_COPIES = 32, MULTIPLEXED_NS = 300 * NS_PER_MS, MULTIPLEXED_TOLERANCE_PERCENT = 10 };

struct workload {
    const char *event;
    void (*run)(unsigned long rounds);
    unsigned per_round; /* how many of the event */
    unsigned long rounds;
    unsigned tolerance;
};

static void take_faults(unsigned long rounds)
{
    while (rounds--)
        hwt_sys_fault_twice();
}

static void take_naps(unsigned long rounds)
{
    while (rounds--)
        hwt_sys_nap(SLEEP_US / 4);
}

/* x86 counts an instruction too many at each interrupt, and other tasks cause switches. */
static const struct workload instructions = {"instructions:u", hwt_sys_loop, LOOP_INSTRUCTIONS_PER_ROUND,
                                             500000, 100};
static const struct workload faults = {"page-faults", take_faults, 2, 25, 2};
static const struct workload switches = {"context-switches", take_naps, 1, 5, 3};

enum way { FASTEST, SYSTEM_CALL, WHOLE_PROCESS, WITHOUT_PERF };
enum between { NOTHING, A_SLEEP, A_MOVE };

struct prover {
    struct pool *pool;
    struct proofs proofs;

    /* One CPU of each core type that this thread may run on. If there is one type, any two CPUs. */
    unsigned cpus[CORE_TYPE_LIMIT];
    const char *type_names[CORE_TYPE_LIMIT];
    size_t type_count;
    size_t cpu_count;

    const struct workload *work;
    hwtally_counters *set;
    const char *way;
};

/* What an interval is like. The work is done twice, with something between. */
struct interval {
    const char *when;
    size_t cpu; /* an index into the prover's */
    enum between between;
    bool by_reads; /* it lies between two reads of a running set, and not between a start and a pause */
};

static void move_to(struct prover *prover, size_t index)
{
    if (index < prover->cpu_count)
        hwt_sys_allow_cpus((struct numbers){&prover->cpus[index], 1});
}

static hwtally_value count_once(struct prover *prover, const struct interval *interval, unsigned long rounds)
{
    hwtally_counters *set = prover->set;
    hwtally_value before;
    hwtally_value after;
    move_to(prover, interval->cpu);
    hwtally_reset(set);
    hwtally_start(set);
    if (interval->by_reads)
        hwtally_read(set, &before, 1);

    prover->work->run(rounds);
    if (interval->between == A_SLEEP)
        hwt_sys_nap(SLEEP_US);
    if (interval->between == A_MOVE)
        move_to(prover, interval->cpu + 1);
    prover->work->run(rounds);

    if (!interval->by_reads)
        hwtally_pause(set);
    hwtally_read(set, &after, 1);
    if (interval->by_reads) {
        hwtally_pause(set);
        hwtally_subtract(set, &after, &before, &after, 1);
    }
    return after;
}

static int by_count(const void *one, const void *other)
{
    uint64_t first = ((const hwtally_value *)one)->count;
    uint64_t second = ((const hwtally_value *)other)->count;
    return (first > second) - (first < second);
}

/* Whatever disturbs a try only adds to its count, and little, so the least is the one to go by. But two tries
 * that are far from it show an error that comes and goes, and one of those is given instead. */
static hwtally_value choose_try(hwtally_value tries[TRIES])
{
    qsort(tries, TRIES, sizeof *tries, by_count);

    const hwtally_value *second_highest = &tries[TRIES - 2];
    return second_highest->count - tries[0].count > LARGEST_DISTURBANCE ? *second_highest : tries[0];
}

static void add_proof(struct prover *prover, struct proof proof)
{
    proof.event = prover->work->event;
    proof.way = prover->way;
    if (proof.is_limit)
        proof.passes = proof.counted >= 0 && proof.counted <= proof.expected;
    else
        proof.passes = llabs(proof.counted - proof.expected) <= proof.tolerance;
    proof.passes &= proof.status > HWTALLY_NOT_COUNTED;

    struct proof *added = POOL_APPEND(prover->pool, prover->proofs.items, prover->proofs.count);
    if (added)
        *added = proof;
}

static void prove(struct prover *prover, struct interval interval)
{
    const struct workload *work = prover->work;
    hwtally_value short_tries[TRIES];
    hwtally_value long_tries[TRIES];

    /* They take turns, or one brief disturbance could cover all of the short ones. The clock is such a one:
     * it takes a few more instructions from the turn of each second until the next tick. */
    for (size_t i = 0; i < TRIES; i++) {
        short_tries[i] = count_once(prover, &interval, 1);
        long_tries[i] = count_once(prover, &interval, 1 + work->rounds);
    }
    hwtally_value little = choose_try(short_tries);
    hwtally_value much = choose_try(long_tries);

    /* An emulator's CPUs may count from one clock, so that each counts the other's share of a move. */
    int64_t tolerance = work->tolerance;
    if (interval.between == A_MOVE && work == &instructions)
        tolerance = INSTRUCTIONS_IN_A_MOVE;

    add_proof(prover, (struct proof){.when = interval.when,
                                     .expected = 2 * (int64_t)work->rounds * work->per_round,
                                     .tolerance = tolerance,
                                     .counted = (int64_t)(much.count - little.count),
                                     .status = hwt_weaker(little.status, much.status)});
}

/* A difference hides an error that every interval has, and this does not. */
static void prove_empty_interval(struct prover *prover)
{
    hwtally_value tries[TRIES];
    for (size_t i = 0; i < TRIES; i++)
        tries[i] = count_once(prover, &(struct interval){}, 1);

    hwtally_value value = choose_try(tries);
    add_proof(prover, (struct proof){.when = "next to nothing",
                                     .expected = MOST_IN_AN_EMPTY_INTERVAL,
                                     .is_limit = true,
                                     .counted = (int64_t)value.count,
                                     .status = value.status});
}

static void prove_with_set(struct prover *prover)
{
    bool is_hardware = prover->work == &instructions;
    if (is_hardware && prover->type_count > 1) {
        for (size_t i = 0; i < prover->type_count; i++)
            prove(prover,
                  (struct interval){hwt_pool_text(prover->pool, "on %s", prover->type_names[i]), .cpu = i});
    } else {
        prove(prover, (struct interval){.when = "start to pause"});
    }
    if (prover->work == &switches)
        return;

    prove(prover, (struct interval){"read to read", .by_reads = true});
    prove(prover, (struct interval){"across a sleep", .between = A_SLEEP});
    if (prover->cpu_count > 1)
        prove(prover, (struct interval){"across a move", .between = A_MOVE});
    if (is_hardware)
        prove_empty_interval(prover);
}

/* False if the events cannot be counted that way. */
static bool open_set(struct prover *prover, const char *events, enum way way)
{
    struct plan *plan = nullptr;
    hwtally_options options = {.scope = way == WHOLE_PROCESS ? HWTALLY_PROCESS : HWTALLY_THREAD};
    if (hwt_plan(events, &options, way == WITHOUT_PERF ? CAUSE_NO_PERF : CAUSE_NONE, &plan, nullptr) != 0)
        return false;
    if (way == SYSTEM_CALL) {
        plan->fast_reads = false;
        plan->registers_readable = false;
    }
    if (hwt_set_open_and_own(plan, 0, &prover->set, nullptr) != 0)
        return false;

    if (!hwt_is_available(hwt_set_outcome(prover->set, 0)) || hwt_set_warm_up(prover->set) < 0) {
        hwtally_close(prover->set);
        return false;
    }

    bool is_inherited = way == WHOLE_PROCESS && hwt_set_uses_perf(prover->set);
    prover->way = hwt_pool_text(prover->pool, "%s%s", hwt_set_read_path(prover->set).text,
                                is_inherited ? ", process" : "");
    return true;
}

/* Where a way is missing, the library falls back on one that has been proved already. */
static bool is_new_way(const struct prover *prover, size_t first_proof)
{
    for (size_t i = first_proof; i < prover->proofs.count; i++)
        if (strcmp(prover->proofs.items[i].way, prover->way) == 0)
            return false;
    return true;
}

static void prove_each_way(struct prover *prover, const char *events, enum way last,
                           void (*prove_set)(struct prover *))
{
    size_t first_proof = prover->proofs.count;
    for (enum way way = FASTEST; way <= last; way++) {
        move_to(prover, 0);
        if (!open_set(prover, events, way))
            continue;

        if (is_new_way(prover, first_proof))
            prove_set(prover);
        hwtally_close(prover->set);
    }
}

/* Enough for every group to have many turns, on a CPU of any speed. */
static unsigned long rounds_for_multiplexing(void)
{
    uint64_t start = hwt_sys_now();
    hwt_sys_loop(instructions.rounds);
    uint64_t elapsed = hwt_sys_now() - start;

    uint64_t rounds = (uint64_t)instructions.rounds * MULTIPLEXED_NS / (elapsed ? elapsed : 1);
    if (rounds < instructions.rounds)
        return instructions.rounds;
    return rounds > UINT32_MAX ? UINT32_MAX : (unsigned long)rounds;
}

/* The proof has the estimate that is furthest out. */
static void prove_multiplexed(struct prover *prover)
{
    unsigned long rounds = rounds_for_multiplexing();
    hwtally_value values[MULTIPLEXED_COPIES];
    hwtally_start(prover->set);
    hwt_sys_loop(rounds);
    hwtally_pause(prover->set);
    hwtally_read(prover->set, values, MULTIPLEXED_COPIES);

    struct proof proof = {.when = "multiplexed",
                          .expected = (int64_t)rounds * instructions.per_round,
                          .status = HWTALLY_COUNTED};
    proof.tolerance = proof.expected * MULTIPLEXED_TOLERANCE_PERCENT / 100;
    proof.counted = proof.expected;
    for (size_t i = 0; i < MULTIPLEXED_COPIES; i++) {
        proof.status = hwt_weaker(proof.status, values[i].status);
        if (llabs((int64_t)values[i].count - proof.expected) > llabs(proof.counted - proof.expected))
            proof.counted = (int64_t)values[i].count;
    }
    add_proof(prover, proof);
}

static void choose_cpus(struct prover *prover, struct numbers allowed)
{
    struct event_list machine = {};
    hwt_load_pmus(&machine);
    for (size_t i = 0; i < machine.pmu_count && prover->type_count < CORE_TYPE_LIMIT; i++) {
        const struct pmu *pmu = &machine.pmus[i];
        struct numbers of_type;
        if (!pmu->core || !pmu->cpus || !hwt_parse_ranges(&machine.pool, pmu->cpus, CPU_LIMIT, &of_type))
            continue;

        size_t index = 0;
        while (index < allowed.count && !hwt_numbers_hold(&of_type, allowed.items[index]))
            index++;
        if (index < allowed.count) {
            prover->cpus[prover->type_count] = allowed.items[index];
            prover->type_names[prover->type_count++] = hwt_pool_copy(prover->pool, pmu->name);
        }
    }
    hwt_pool_free_scratch(&machine.pool, prover->pool);

    prover->cpu_count = prover->type_count;
    if (prover->type_count > 1)
        return;
    for (prover->cpu_count = 0; prover->cpu_count < 2 && prover->cpu_count < allowed.count;
         prover->cpu_count++)
        prover->cpus[prover->cpu_count] = allowed.items[prover->cpu_count];
}

struct proofs hwt_prove_counts(struct pool *pool)
{
    struct prover prover = {.pool = pool};
    struct numbers allowed = hwt_sys_allowed_cpus(pool);
    choose_cpus(&prover, allowed);

    if (instructions.per_round > 0) {
        const char *copies[MULTIPLEXED_COPIES];
        for (size_t i = 0; i < MULTIPLEXED_COPIES; i++)
            copies[i] = instructions.event;

        prover.work = &instructions;
        prove_each_way(&prover, instructions.event, WHOLE_PROCESS, prove_with_set);
        prove_each_way(&prover, hwt_join(pool, copies, MULTIPLEXED_COPIES, ","), SYSTEM_CALL,
                       prove_multiplexed);
    }

    const struct workload *const software[] = {&faults, &switches};
    for (size_t i = 0; i < LENGTH(software); i++) {
        prover.work = software[i];
        prove_each_way(&prover, software[i]->event, WITHOUT_PERF, prove_with_set);
    }

    hwt_sys_allow_cpus(allowed);
    return prover.proofs;
}
