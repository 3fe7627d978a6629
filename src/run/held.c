/* Each side gets a process, since two calls that were alive in one might share static variables. */
#include "run/held.h"

#include "bench/held_protocol.h"
#include "sys/channel.h"
#include "sys/launch.h"
#include "sys/process.h"

#include <math.h>

enum { BRIEF_SAMPLE_NS = 2'000'000 };

struct holder {
    const struct held_programs *programs;
    struct pool *pool; /* of the contest */
    int pids[SIDES];   /* 0 for one that is not running */
    int channels[SIDES];
    int cpu;
};

static int start_program(struct holder *holder, enum side side, const char *name, hwtally_error *error)
{
    int theirs = -1;
    int result = hwt_sys_open_channel(&holder->channels[side], &theirs);
    if (result < 0)
        return FAIL(error, -result, "cannot make a socket: %s", strerror(-result));

    struct pool pool = {};
    const char *setting = hwt_pool_text(&pool, HELD_VARIABLE "=%d:%s", theirs, name);
    struct surroundings surroundings = {.environment = hwt_sys_environment_with(&pool, setting)};
    for (enum stream stream = 0; stream < STREAMS && !holder->programs->show_output; stream++)
        surroundings.streams[stream].path = NULL_DEVICE;

    char **arguments = holder->programs->commands[side].arguments;
    result = pool.failed ? -ENOMEM : hwt_sys_spawn(arguments, &surroundings);
    hwt_pool_free(&pool);
    hwt_sys_close_channel(theirs);
    if (result < 0) {
        hwt_sys_close_channel(holder->channels[side]);
        return FAIL(error, -result, "cannot run %.300s: %s", arguments[0], strerror(-result));
    }

    holder->pids[side] = result;
    return 0;
}

static struct ending let_go(struct holder *holder, enum side side)
{
    struct ending ending = {};
    if (holder->pids[side]) {
        hwt_sys_close_channel(holder->channels[side]);
        hwt_sys_reap(holder->pids[side], &ending.status, &ending.signal);
        holder->pids[side] = 0;
    }
    return ending;
}

static const char *copy_of(struct pool *pool, const char text[REMARK_SIZE])
{
    return hwt_pool_slice(pool, text, strnlen(text, REMARK_SIZE));
}

/* nullptr for an empty one. */
static const char *text_from(struct pool *pool, const char text[REMARK_SIZE])
{
    return *text ? copy_of(pool, text) : nullptr;
}

static bool receive_figure(int channel, struct pool *pool, struct figure *figure)
{
    struct held_figure sent;
    if (!hwt_sys_receive(channel, &sent, sizeof sent))
        return false;

    *figure = (struct figure){.name = copy_of(pool, sent.name),
                              .unit = copy_of(pool, sent.unit),
                              .reason = text_from(pool, sent.reason),
                              .quantity = sent.quantity,
                              .status = sent.status,
                              .mode = sent.mode,
                              .source = sent.source,
                              .coverage = sent.coverage,
                              .value = sent.value};
    return true;
}

/* False if the program has gone. */
static bool ask(struct holder *holder, const struct turn *turn, hwtally_error *failure)
{
    int channel = holder->channels[turn->side];
    struct held_request request = {.protocol = HELD_PROTOCOL,
                                   .cpu = holder->cpu,
                                   .length_ns = turn->length_ns ? turn->length_ns : BRIEF_SAMPLE_NS};
    struct held_reply reply;
    if (!hwt_sys_send(channel, &request, sizeof request) || !hwt_sys_receive(channel, &reply, sizeof reply))
        return false;

    struct result *sample = turn->samples;
    *sample = hwt_result_named(turn->pool, RESULT_BENCHMARK, "");
    sample->calls = reply.calls;
    sample->items = reply.items;
    sample->bytes = reply.bytes;
    sample->skipped = text_from(turn->pool, reply.skipped);
    sample->warning = text_from(turn->pool, reply.warning);
    holder->cpu = reply.cpu;
    *failure = reply.error;

    bool is_whole = receive_figure(channel, turn->pool, &sample->duration);
    for (uint32_t i = 0; i < reply.figure_count && is_whole; i++) {
        struct figure figure = {};
        is_whole = receive_figure(channel, turn->pool, &figure);
        hwt_result_add_figure(turn->pool, sample, figure);
    }
    return is_whole;
}

static int sample_side(void *context, const struct turn *turn, hwtally_error *error)
{
    struct holder *holder = context;
    hwtally_error failure = {};
    bool has_answered = ask(holder, turn, &failure);
    if (hwt_sys_look_for_interruption())
        return FAIL(error, EINTR, "interrupted");

    if (!has_answered) {
        struct ending ending = let_go(holder, turn->side);
        const char *name = hwt_result_name(&turn->contests->totals[turn->side]);
        if (hwt_check_ending(&ending, name, &failure) == 0)
            return FAIL(error, EPROTO, "the program of %.200s ended before its benchmark did", name);
    }

    if (failure.code)
        turn->contests->failure = hwt_pool_copy(holder->pool, failure.message);
    return 0;
}

/* The first answer comes after the set-up, so it is waited for before any time is counted. */
static int set_up(struct holder *holder, enum side side, struct contest *contest, hwtally_error *error)
{
    const struct held_programs *programs = holder->programs;
    int result = programs->prepare ? programs->prepare(programs->context, side) : 0;
    if (result == 0)
        result = start_program(holder, side, hwt_result_name(&contest->totals[side]), error);
    if (result < 0)
        return result;

    struct pool scratch = {};
    struct result sample = {};
    struct turn turn = {.side = side, .contests = contest, .count = 1, .pool = &scratch, .samples = &sample};
    result = sample_side(holder, &turn, error);
    contest->totals[side].skipped = hwt_pool_copy(holder->pool, sample.skipped);
    hwt_pool_free_scratch(&scratch, holder->pool);
    return result;
}

static int run_once(const struct held_programs *programs, struct pairing pairing, struct pool *pool,
                    struct contest *contest, hwtally_error *error)
{
    struct holder holder = {.programs = programs, .pool = pool, .cpu = -1};
    pairing.sample = sample_side;
    pairing.context = &holder;

    int result = 0;
    for (enum side side = 0; side < SIDES && result == 0 && !contest->failure; side++)
        result = set_up(&holder, side, contest, error);
    if (result == 0 && !contest->failure && !hwt_is_skipped(contest))
        result = hwt_run_paired(&pairing, pool, contest, 1, error);

    let_go(&holder, SIDE_OLD);
    let_go(&holder, SIDE_NEW);
    return result;
}

/* A process is one sample of where code and data lie, and can be some percent slower all its life. */
static bool may_be_layout(enum verdict verdict, const struct contest *contest)
{
    double effect = hwt_effect_of((double)contest->totals[SIDE_OLD].duration.value,
                                  (double)contest->totals[SIDE_NEW].duration.value);
    return (verdict == VERDICT_SLOWER || verdict == VERDICT_FASTER) && fabs(effect) < STALLS_EFFECT;
}

int hwt_run_held(const struct held_programs *programs, struct pairing pairing, struct pool *pool,
                 struct contest *contest, hwtally_error *error)
{
    struct contest again = *contest;
    int result = run_once(programs, pairing, pool, contest, error);
    if (result < 0 || contest->failure)
        return result;
    enum verdict verdict = hwt_standing_of(pairing.limits.rules, contest->totals).verdict;
    if (verdict == VERDICT_CANNOT_COMPARE && !hwt_is_skipped(contest))
        return FAIL(error, EPROTO, "a figure to be judged is given only after the loop");
    if (!may_be_layout(verdict, contest))
        return 0;

    /* A small change stands only if two fresh processes do not contradict it. */
    result = run_once(programs, pairing, pool, &again, error);
    if (result == 0 && hwt_standing_of(pairing.limits.rules, again.totals).verdict != verdict)
        *contest = again;
    return result;
}
