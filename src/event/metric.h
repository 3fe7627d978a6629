/* Metrics that have been asked for: built-in ratios, top-down's shares, and the user's own formulas. These
 * are only their definitions. src/result/metrics.h computes them. */
#ifndef HWT_EVENT_METRIC_H
#define HWT_EVENT_METRIC_H

#include "event/formula.h"
#include "event/ratios.h"

enum { METRIC_NAME_MAX_BYTES = 64, METRIC_LIST_MAX_METRICS = 256, METRIC_LIST_MAX_BYTES = 256 * 1024 };

#define METRICS_VARIABLE "HWTALLY_METRICS"

enum { TOPDOWN_LEVELS = 2 };

/* What -M calls top-down's level 1, and both levels. */
extern const char *const hwt_topdown_names[TOPDOWN_LEVELS];

struct metric {
    const char *name;
    const char *unit;
    struct quantity quantity;
    struct formula formula;    /* has no text if there is an obstacle */
    const char *obstacle;      /* why it cannot be had on the machine that was measured, or nullptr */
    const struct ratio *ratio; /* if it is a built-in ratio */

    /* For top-down, whose metrics are shares of a core's issue slots. */
    bool is_share;
    const char *parent;    /* the share that it is a part of, or nullptr on level 1 */
    const char *core_type; /* its PMU's name on a hybrid CPU; otherwise nullptr */
    bool joins_previous;   /* its events belong in one group with those of the metric before it */
};

/* A zeroed list is empty. What it holds is in the pool that each function is given. */
struct metric_list {
    struct metric *items;
    size_t count;
    unsigned topdown_levels; /* 1 or 2 if top-down was asked for; hwt_add_topdown adds its metrics */
};

/* Adds a list such as "ipc,misses=cache-misses / calls". Those before a bad one stay in the list. */
int hwt_parse_metrics(struct pool *pool, struct metric_list *list, const char *text, hwtally_error *error);
/* Adds the user's formula, or the built-in metric or group of that name if `formula` is nullptr. */
int hwt_add_named_metric(struct pool *pool, struct metric_list *list, const char *name, const char *formula,
                         hwtally_error *error);
/* The same for a formula that was saved, whose name may have gained another meaning since. */
int hwt_add_formula(struct pool *pool, struct metric_list *list, const char *name, const char *formula,
                    hwtally_error *error);
/* Adds a copy of the metric, and parses `metric.formula.text` if it has one. The same metric may be added
 * again, but another of the same name gives -EEXIST. */
int hwt_add_metric(struct pool *pool, struct metric_list *list, const struct metric *metric,
                   hwtally_error *error);
/* Adds those of `more` whose names the list lacks. Gives the name of one that it has with another formula, or
 * nullptr. */
const char *hwt_merge_metrics(struct pool *pool, struct metric_list *list, const struct metric_list *more);

const struct metric *hwt_find_metric(const struct metric_list *list, const char *name);
bool hwt_has_shares(const struct metric_list *list);
/* Takes the next item off such a list. `*name` is all of the item unless it is NAME=FORMULA, and `*formula`
 * is then nullptr. False at the end. */
bool hwt_next_metric_item(struct pool *pool, const char **rest, const char **name, const char **formula);

/* A share with no formula yet. */
struct metric hwt_share_named(const char *name, bool more_is_better);

#endif
