/* A trial opens the group, runs it over a short busy loop, reads it and closes it. */
#include "plan/trial.h"

#include "sys/helper.h"
#include "sys/loop.h"
#include "sys/read.h"
#include "sys/register.h"

enum { BUSY_LOOP_ROUNDS = 500 };

/* On arm64 the capability is set even while user access is off; only the index tells. */
static bool can_read_register(perf_page *page)
{
    uint32_t index = page->index;
    uint64_t bits = 0;
    return page->cap_user_rdpmc && index && hwt_sys_read_register(index, &bits);
}

static void run(int leader, bool try_register, struct trial *trial)
{
    perf_page *page = nullptr;
    if (try_register)
        hwt_sys_perf_map(leader, 0, &page);

    hwt_sys_perf_switch(leader, true);
    hwt_sys_loop(BUSY_LOOP_ROUNDS);

    if (page) {
        trial->register_readable = can_read_register(page);
        hwt_sys_perf_unmap(page, 0);
    }

    /* A pinned group that found no room reads as 0 bytes. */
    enum { COUNT, ENABLED, RUNNING, WORDS };
    uint64_t words[WORDS] = {};
    trial->fits = hwt_sys_perf_read(leader, words, sizeof words) == sizeof words;
    trial->ran = trial->fits && words[RUNNING] > 0;
    trial->leader_stayed_zero = trial->ran && words[COUNT] == 0;
}

/* Arm's test of whether a group fits leaves out a disabled leader, unless an exec is to enable it. */
static struct perf_event_attr attr_for_trial(const struct member *member, bool is_leader, unsigned flags)
{
    struct perf_event_attr attr = member->attr;
    attr.read_format = READ_TIMES;
    attr.exclusive = 0;
    attr.pinned = is_leader && (flags & TRIAL_PINNED);
    attr.inherit = (flags & TRIAL_INHERITED) != 0;
    attr.disabled |= is_leader;
    attr.enable_on_exec = is_leader;

    if (flags & TRIAL_REGISTER)
        attr.config1 |= SYS_REGISTER_REQUEST;
    return attr;
}

static void do_nothing(void)
{
}

struct trial hwt_trial(const struct member *members, size_t count, unsigned flags)
{
    if (count > TRIAL_LIMIT)
        return (struct trial){.error = -EINVAL};

    struct trial trial = {};
    int descriptors[TRIAL_LIMIT];
    size_t opened = 0;
    while (opened < count && trial.error == 0) {
        struct perf_event_attr attr = attr_for_trial(&members[opened], opened == 0, flags);
        int descriptor = hwt_sys_perf_open(&attr, CALLING_THREAD, opened ? descriptors[0] : -1);
        if (descriptor < 0)
            trial.error = descriptor;
        else
            descriptors[opened++] = descriptor;
    }

    if (opened && trial.error == 0)
        run(descriptors[0], flags & TRIAL_REGISTER, &trial);
    if (trial.fits && (flags & TRIAL_INHERITED))
        trial.fits = hwt_sys_child_survives(do_nothing);

    while (opened)
        hwt_sys_close(descriptors[--opened]);
    return trial;
}
