// A program in which -DEXTRA makes one function do a little more.
#include "known.h"

#ifndef EXTRA
#define EXTRA 0
#endif

namespace shop
{

template <typename Item> struct basket {
    __attribute__((noinline)) static void weigh(Item /* unused */)
    {
        work(1000000 + EXTRA);
    }
};

__attribute__((noinline)) void pay()
{
    work(9000000);
}

} // namespace shop

int main()
{
    shop::basket<int>::weigh(1);
    shop::pay();
}
