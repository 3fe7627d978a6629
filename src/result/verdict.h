/* The one routine that decides whether a figure got better, got worse, or did not change. */
#ifndef HWT_RESULT_VERDICT_H
#define HWT_RESULT_VERDICT_H

#include "result/effect.h"
#include "result/rules.h"

/* From the least serious to the most. When several verdicts are combined, the most serious wins. */
enum verdict {
    VERDICT_NOT_JUDGED,
    VERDICT_SAME,
    VERDICT_FASTER,
    VERDICT_INCONCLUSIVE,
    VERDICT_CANNOT_COMPARE,
    VERDICT_SLOWER,
    VERDICT_COUNT
};

extern const char *const hwt_verdict_names[VERDICT_COUNT];

static inline bool hwt_passes(enum verdict verdict)
{
    return verdict == VERDICT_SAME || verdict == VERDICT_FASTER;
}

/* Two builds can differ in time by about this fraction only because their code lies at other addresses. */
#define LAYOUT_EFFECT 0.03
/* A machine's stalls fall unevenly, and can raise one side's mean by about this fraction. So a mean, unlike a
 * median, cannot be shown to lie within the threshold, and passes if a rise of this much is ruled out. */
#define STALLS_EFFECT 0.2
/* A comparison does not pass before it could have seen a cost that falls on this share of the calls, unless
 * its time is up. */
#define RAREST_TAIL 0.05

/* How one figure changed. */
struct change {
    const struct figure *before;
    const struct figure *after;
    enum verdict verdict;
    const char *reason; /* why it cannot be compared; if so, the rest is zero */

    struct estimate
        effects[CENTRES];   /* with 95% intervals; one that is not judged has only the first middle */
    enum centre decided_by; /* the mean if only the tail moved, or may have */
    bool has_centres;       /* it was judged from samples that may differ */
    double centres[CENTRES][SIDES];
    double threshold;
    double noise; /* how far simulated runs of one side differ, as a fraction; otherwise 0 */
};

static inline const struct estimate *hwt_deciding_effect(const struct change *change)
{
    return &change->effects[change->decided_by];
}

/* One of the figures must have been measured. The other may be nullptr. */
struct change hwt_judge(struct pool *pool, const struct figure *before, const struct figure *after,
                        const struct rules *rules);

/* With fewer pairs than this, not even a change that shows in every one of them could be told from chance. */
size_t hwt_fewest_pairs(const struct rules *rules);

/* So many calls may miss a cost that falls on a smaller share of them than this. */
double hwt_unseen_tail(uint64_t calls);

int hwt_verdict_exit_status(enum verdict verdict);

#endif
