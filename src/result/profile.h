/* A simulated result's instructions by function, and how those differ between two results. */
#ifndef HWT_RESULT_PROFILE_H
#define HWT_RESULT_PROFILE_H

#include "base/pool.h"

/* A function's own instructions, without those of the functions that it calls. */
struct function {
    const char *name;
    const char *object; /* the file's name, without its directory */
    double instructions;
};

/* For `shown`: all of them, as far as the format has room. */
constexpr size_t ALL_FUNCTIONS = SIZE_MAX;

struct profile {
    struct function *items; /* in order of name and object, once it has been tidied */
    size_t count;
    size_t shown;     /* how many of the dearest the user asked to see */
    uint32_t samples; /* while accumulating: how many runs have been added, whose mean it is to be */
};

/* Copies the names. The profile needs tidying afterwards. */
void hwt_profile_append(struct pool *pool, struct profile *profile, struct function function);
/* Sorts the functions, and adds up those that have the same name and object. */
void hwt_profile_tidy(struct profile *profile);
/* Both are tidy, and stay so. */
void hwt_profile_add(struct pool *pool, struct profile *total, const struct profile *part);
void hwt_profile_divide(struct profile *profile, double divisor);

/* A copy of all the functions, the dearest first. nullptr if the pool fails. */
struct function *hwt_dearest_first(struct pool *pool, const struct profile *profile);

struct changed_function {
    const char *name;
    const char *object;
    double before;
    double after;
};

struct changed_functions {
    struct changed_function *items;
    size_t count;
};

/* Those whose instructions differ, the largest change first. Names are borrowed. */
struct changed_functions hwt_changed_functions(struct pool *pool, const struct profile *before,
                                               const struct profile *after);

#endif
