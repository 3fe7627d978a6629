/* Top-down's events and formulas for each kind of core, as data. */
#ifndef HWT_EVENT_TOPDOWN_MODELS_H
#define HWT_EVENT_TOPDOWN_MODELS_H

#include "event/metric.h"
#include "sys/cpu_model.h"

/* What a word in capitals stands for in a formula. Lists of these end with an empty one. */
struct symbol_meaning {
    const char *symbol;
    const char *formula; /* either this, or an event: */
    const char *event;
    uint64_t code; /* its raw code, or 0 if sysfs or the kernel knows its name */
};

/* A share as a fraction of the slots. Lists of these end with an empty one too. */
struct share {
    const char *name;
    const char *parent;
    const char *formula;
};

/* From `first` to `last`, in a list that ends with an empty one. */
struct model_range {
    unsigned first;
    unsigned last;
};

/* A core is of the first model whose conditions it meets. Those that are 0 or nullptr do not apply. */
struct topdown_model {
    enum vendor vendor;
    unsigned family;
    const struct model_range *models; /* x86's model numbers, or Arm's part numbers */
    unsigned below_revision;          /* Arm: its variant and revision, as 0xVR */
    const char *alias;                /* that its PMU has */
    const char *in_alias;             /* a term that the alias has */
    bool in_guest;

    unsigned width;                          /* the symbol WIDTH; Arm's caps/slots gives it if this is 0 */
    const struct symbol_meaning *symbols[2]; /* the first list overrides the second */
    const struct share *levels[TOPDOWN_LEVELS];
};

/* It ends with one that has no levels. */
extern const struct topdown_model hwt_topdown_models[];

#define RETIRING "retiring"

#endif
