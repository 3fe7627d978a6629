/* The half of a program that is built with -fno-exceptions and HWTALLY_DISABLE. It is linked first, so the
 * linker would keep its copy of any function that has the same name in both files. */
#include "mixed_flags.hpp"

#include <cerrno>
#include <cstring>

size_t size_of_request_in_plain_file()
{
    return sizeof(request);
}

bool work_in_plain_file(hwtally::counters &set)
{
    const hwtally::session session;
    const hwtally::region region(std::string("disabled"));
    {
        const hwtally::interval counting(set);
    }
    set.pause();

    hwtally::counters misspelt("cylces");
    misspelt.start();
    return set.failure().code == EINVAL && set["page-faults"].status == HWTALLY_COUNTED &&
           misspelt.failure().code == ENOENT && std::strstr(misspelt.failure().message, "did you mean") &&
           misspelt["cycles"].status == HWTALLY_UNAVAILABLE && misspelt.read().empty();
}
