/* Keeps profiles sorted by name, so that adding one to another and comparing two are both simple. */
#include "result/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_name(const void *one, const void *other)
{
    const struct function *first = one;
    const struct function *second = other;

    int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->object, second->object);
}

static int larger_first(double one, double other)
{
    return (one < other) - (one > other);
}

static int by_instructions(const void *one, const void *other)
{
    const struct function *first = one;
    const struct function *second = other;

    int order = larger_first(first->instructions, second->instructions);
    return order ? order : by_name(one, other);
}

void hwt_profile_append(struct pool *pool, struct profile *profile, struct function function)
{
    struct function *added = POOL_APPEND(pool, profile->items, profile->count);
    if (added)
        *added = (struct function){hwt_pool_copy(pool, function.name), hwt_pool_label(pool, function.object),
                                   function.instructions};
}

void hwt_profile_tidy(struct profile *profile)
{
    if (profile->count == 0)
        return;
    qsort(profile->items, profile->count, sizeof *profile->items, by_name);

    struct function *last = profile->items;
    for (size_t i = 1; i < profile->count; i++) {
        if (by_name(last, &profile->items[i]) == 0)
            last->instructions += profile->items[i].instructions;
        else
            *++last = profile->items[i];
    }
    profile->count = (size_t)(last + 1 - profile->items);
}

static struct function *find(const struct function *wanted, struct function *items, size_t count)
{
    return count ? bsearch(wanted, items, count, sizeof *items, by_name) : nullptr;
}

void hwt_profile_add(struct pool *pool, struct profile *total, const struct profile *part)
{
    size_t sorted = total->count;
    for (size_t i = 0; i < part->count; i++) {
        struct function *found = find(&part->items[i], total->items, sorted);
        if (found)
            found->instructions += part->items[i].instructions;
        else
            hwt_profile_append(pool, total, part->items[i]);
    }

    if (total->count > sorted)
        hwt_profile_tidy(total);
    if (total->shown < part->shown)
        total->shown = part->shown;
}

void hwt_profile_divide(struct profile *profile, double divisor)
{
    for (size_t i = 0; i < profile->count; i++)
        profile->items[i].instructions /= divisor;
}

struct function *hwt_dearest_first(struct pool *pool, const struct profile *profile)
{
    struct function *copy = POOL_ARRAY(pool, struct function, profile->count);
    if (copy && profile->count) {
        memcpy(copy, profile->items, profile->count * sizeof *copy);
        qsort(copy, profile->count, sizeof *copy, by_instructions);
    }
    return copy;
}

/* ---- Comparing ---- */

static void add_change(struct pool *pool, struct changed_functions *changes, const struct function *function,
                       double before, double after)
{
    if (before == after)
        return;

    struct changed_function *added = POOL_APPEND(pool, changes->items, changes->count);
    if (added)
        *added = (struct changed_function){function->name, function->object, before, after};
}

/* The functions of one profile that the other has in no object of the same name. */
static struct profile unmatched(struct pool *pool, const struct profile *profile, const struct profile *other)
{
    struct profile rest = {.items = POOL_ARRAY(pool, struct function, profile->count)};
    for (size_t i = 0; rest.items && i < profile->count; i++)
        if (!find(&profile->items[i], other->items, other->count))
            rest.items[rest.count++] = profile->items[i];
    return rest;
}

/* Two builds may give their programs or libraries different names. So these are paired by function alone. */
static void add_changes_by_name(struct pool *pool, struct changed_functions *changes, struct profile before,
                                struct profile after)
{
    size_t next = 0;
    for (const struct function *old = before.items; old < END_OF(before.items, before.count); old++) {
        for (; next < after.count && strcmp(after.items[next].name, old->name) < 0; next++)
            add_change(pool, changes, &after.items[next], 0, after.items[next].instructions);

        if (next < after.count && strcmp(after.items[next].name, old->name) == 0) {
            add_change(pool, changes, &after.items[next], old->instructions, after.items[next].instructions);
            next++;
        } else {
            add_change(pool, changes, old, old->instructions, 0);
        }
    }

    for (; next < after.count; next++)
        add_change(pool, changes, &after.items[next], 0, after.items[next].instructions);
}

static int by_change(const void *one, const void *other)
{
    const struct changed_function *first = one;
    const struct changed_function *second = other;

    int order = larger_first(fabs(first->after - first->before), fabs(second->after - second->before));
    return order ? order : strcmp(first->name, second->name);
}

struct changed_functions hwt_changed_functions(struct pool *pool, const struct profile *before,
                                               const struct profile *after)
{
    struct changed_functions changes = {};
    for (size_t i = 0; i < before->count; i++) {
        const struct function *match = find(&before->items[i], after->items, after->count);
        if (match)
            add_change(pool, &changes, match, before->items[i].instructions, match->instructions);
    }
    add_changes_by_name(pool, &changes, unmatched(pool, before, after), unmatched(pool, after, before));

    if (changes.count)
        qsort(changes.items, changes.count, sizeof *changes.items, by_change);
    return changes;
}
