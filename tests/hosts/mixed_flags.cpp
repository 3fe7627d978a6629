// The file that is built the usual way.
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
    hwtally::session session;
    hwtally::region region(std::string("enabled"));
    hwtally::counters set("page-faults");
    return work_in_plain_file(set) && throws_when_paused(set) &&
                   size_of_request_in_plain_file() == sizeof(request)
               ? 0
               : 1;
} catch (...) {
    return 2;
}
