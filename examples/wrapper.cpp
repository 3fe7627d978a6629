// The C++ wrapper: a set, an interval and a region that all end with their scopes.
#include <hwtally.hpp>
#include <iostream>

int main()
try {
    hwtally::counters counters("page-faults,task-clock");
    {
        const hwtally::region phase("fill");
        const hwtally::interval counting(counters);
        const std::vector<char> memory(4 << 20, 1);
        std::cout << "Filled " << memory.size() << " bytes\n";
    }
    std::cout << counters["page-faults"].count << " page faults\n";
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
