/* The half of a program that is built the usual way, with exceptions and with markers. */
#include "mixed_flags.hpp"

static bool throws_when_paused(hwtally::counters &set)
{
    try {
        set.pause();
    } catch (const hwtally::error &) {
        return true;
    }
    return false;
}

int main()
try {
    const hwtally::session session;
    const hwtally::region region(std::string("enabled"));
    hwtally::counters set("page-faults");
    if (!work_in_plain_file(set) || !throws_when_paused(set))
        return 1;
    if (size_of_request_in_plain_file() != sizeof(request))
        return 1;
    return 0;
} catch (...) {
    return 2;
}
