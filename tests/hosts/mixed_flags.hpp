/* What the two files of a program share, one of which is built with -fno-exceptions and HWTALLY_DISABLE. */
#include <hwtally.hpp>

struct request {
    hwtally::region region;
    int canary;
};

size_t size_of_request_in_plain_file();
bool work_in_plain_file(hwtally::counters &set);
