/* HWTALLY_KEEP of each kind of value that C has. An iteration of `large` is one instruction. */
#include <hwtally_bench.h>

struct large {
    char bytes[4096];
};

static __attribute__((noinline)) struct large made(void)
{
    struct large large = {{1}};
    return large;
}

HWTALLY_BENCH(large)
{
    struct large large = made();
    HWTALLY_KEEP(made());
    HWTALLY_KEEP((struct large){{1, 2}});
    HWTALLY_KEEP(large.bytes);
    HWTALLY_KEEP(large.bytes[0] * 1.5);

    while (hwtally_bench_loop(bench)) {
        __asm__ volatile("nop");
        HWTALLY_KEEP(large);
    }
}

HWTALLY_BENCH_MAIN()
