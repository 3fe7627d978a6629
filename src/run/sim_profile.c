/* Gives each function the name that it has in its source. A program may have written anywhere, so offsets are
 * checked. */
#include "run/sim_profile.h"

#include "base/text.h"

/* Compilers split and specialise functions, differently from build to build, and name each piece with a
 * suffix. Those count as the function itself. So does a symbol with a version. */
static const char *plain_name(struct pool *pool, const char *symbol)
{
    static const char *const suffixes[] = {".cold",  ".part.",        ".isra.",   ".constprop.", ".lto_priv.",
                                           ".llvm.", ".specialized.", ".__uniq.", " [clone .",   "@"};
    size_t length = strlen(symbol);
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        const char *found = strstr(symbol, suffixes[i]);
        if (!found || found == symbol || found > symbol + length)
            continue;

        /* A suffix that ends in a letter must end a word: in Go, "main.coldStart" is a whole name. */
        const char *end = found + strlen(suffixes[i]);
        if (strchr(".@", end[-1]) || *end == '\0' || *end == '.')
            length = (size_t)(found - symbol);
    }
    return length ? hwt_pool_slice(pool, symbol, length) : "(no symbol)";
}

static const char *text_at(struct pool *pool, const struct sim_run *run, uint64_t offset)
{
    if (offset >= SIM_TEXT_BYTES)
        return "";
    return hwt_pool_slice(pool, run->text + offset,
                          strnlen(run->text + offset, SIM_TEXT_BYTES - (size_t)offset));
}

static struct function function_at(struct pool *pool, const struct sim_run *run, size_t number)
{
    struct sim_function listed = run->functions[number];
    if (number == 0)
        return (struct function){"(too many to name)", "", (double)listed.instructions};

    const char *symbol = text_at(pool, run, listed.text);
    const char *object = text_at(pool, run, listed.text + strlen(symbol) + 1);
    return (struct function){plain_name(pool, symbol), object, (double)listed.instructions};
}

struct profile *hwt_profile_of_run(struct pool *pool, const struct sim_run *run, size_t shown)
{
    struct profile *profile = POOL_ARRAY(pool, struct profile, 1);
    if (!profile)
        return nullptr;
    profile->shown = shown;

    struct pool scratch = {};
    for (size_t number = 0; number < run->function_count && number < SIM_MOST_FUNCTIONS; number++)
        if (run->functions[number].instructions)
            hwt_profile_append(pool, profile, function_at(&scratch, run, number));
    hwt_pool_free_scratch(&scratch, pool);

    hwt_profile_tidy(profile);
    return profile;
}
