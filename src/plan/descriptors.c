/* Keeps count of the descriptors that all sets hold, and words the errors for running out. */
#include "plan/descriptors.h"

#include "sys/descriptors.h"

#include <inttypes.h>

static size_t held;

int hwt_reserve_descriptors(size_t count, size_t most, hwtally_error *error)
{
    uint64_t limit = hwt_sys_descriptor_limit();
    size_t others = FETCH_ADD(held, count);
    uint64_t allowed = most ? most : limit / 2;
    if (count == 0 || others + count <= allowed)
        return 0;

    hwt_release_descriptors(count);
    if (most)
        return FAIL(error, EMFILE,
                    "these events need %zu file descriptors, but the limit is %" PRIu64
                    " and hwtally may hold %zu; raise the limit (ulimit -n) or count fewer",
                    count, limit, most);
    return FAIL(
        error, EMFILE,
        "these events need %zu file descriptors, but the limit is %" PRIu64
        " and hwtally takes at most half of it (it holds %zu); raise the limit to %zu (ulimit -n) or count "
        "fewer",
        count, limit, others, 2 * (others + count));
}

void hwt_release_descriptors(size_t count)
{
    FETCH_ADD(held, -count);
}

bool hwt_is_shortage(int negative_errno)
{
    return negative_errno == -EMFILE || negative_errno == -ENFILE || negative_errno == -ENOMEM;
}

int hwt_explain_shortage(int negative_errno, size_t needed, hwtally_error *error)
{
    if (negative_errno == -ENOMEM)
        return OUT_OF_MEMORY(error);
    if (negative_errno == -ENFILE)
        return FAIL(error, ENFILE, "the system has run out of file descriptors (fs.file-max)");

    return FAIL(error, EMFILE,
                "these events need %zu file descriptors, but the limit of %" PRIu64
                " is reached; raise it (ulimit -n) or count fewer",
                needed, hwt_sys_descriptor_limit());
}
