// The C++ wrapper: a set, an interval and a region that all end with their scopes.
#include <hwtally.hpp>
#include <iostream>

int main()
try {
    hwtally::counters counters("page-faults,task-clock");
    {
        hwtally::region phase("fill");
        hwtally::interval counting(counters);
        std::vector<char> memory(4 << 20, 1);
        std::cout << "Filled " << memory.size() << " bytes" << std::endl;
    }
    std::cout << counters["page-faults"].count << " page faults" << std::endl;
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << std::endl;
    return 1;
}
