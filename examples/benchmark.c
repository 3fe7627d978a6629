/* Two ways to find a byte. Try: ./benchmark --compare loop/4096 library/4096 */
#include <hwtally_bench.h>
#include <string.h>

static char text[65536];

HWTALLY_BENCH_SIZES(loop, 64, 4096, 65536)
{
    size_t size = (size_t)hwtally_bench_size(bench);
    hwtally_bench_bytes(bench, (double)size);
    memset(text, 'a', sizeof text);
    while (hwtally_bench_loop(bench)) {
        size_t at = 0;
        while (at < size && text[at] != 'x')
            at++;
        HWTALLY_KEEP(at);
    }
}

HWTALLY_BENCH_SIZES(library, 64, 4096, 65536)
{
    size_t size = (size_t)hwtally_bench_size(bench);
    hwtally_bench_bytes(bench, (double)size);
    memset(text, 'a', sizeof text);
    while (hwtally_bench_loop(bench))
        HWTALLY_KEEP(memchr(text, 'x', size));
}

HWTALLY_BENCH_MAIN()
