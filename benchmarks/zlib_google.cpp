// Twenty benchmarks over zlib, as a project would write them for Google Benchmark. The one that the variable
// PLANTED names gets a tenth more bytes.
#include <benchmark/benchmark.h>
#include <zlib.h>

#include <cstdlib>
#include <random>
#include <string>
#include <vector>

using bytes = std::vector<Bytef>;

static bytes text_of(size_t size)
{
    static const char *const words[] = {"count ", "cycle ", "the ", "of ", "cache\n", "miss, ", "branch "};
    std::minstd_rand generator(1); // NOLINT(bugprone-random-generator-seed)
    std::string text;
    while (text.size() < size) {
        text += words[generator() % std::size(words)];
        text += std::to_string(generator() % 50);
    }
    return {text.begin(), text.begin() + static_cast<ptrdiff_t>(size)};
}

template <int level> static uLong pack(bytes &text, bytes &packed)
{
    uLongf length = packed.size();
    compress2(packed.data(), &length, text.data(), text.size(), level);
    return length;
}

static uLong unpack(bytes &text, bytes &packed)
{
    uLongf length = text.size();
    uncompress(text.data(), &length, packed.data(), packed.size());
    return length;
}

template <uLong (*sum)(uLong, const Bytef *, z_size_t)> static uLong check(bytes &text, bytes &)
{
    return sum(1, text.data(), text.size());
}

static void zlib(benchmark::State &state, const std::string &name, uLong (*work)(bytes &, bytes &))
{
    auto size = static_cast<size_t>(state.range(0));
    const char *planted = std::getenv("PLANTED");
    if (planted && name + "/" + std::to_string(size) == planted)
        size += size / 10;

    bytes text = text_of(size);
    bytes packed(compressBound(size));
    pack<Z_DEFAULT_COMPRESSION>(text, packed);
    while (state.KeepRunning())
        benchmark::DoNotOptimize(work(text, packed));
}

#define AT_FOUR_SIZES(name, work)                                                                            \
    BENCHMARK_CAPTURE(zlib, , name, work)->Name(name)->RangeMultiplier(4)->Range(256, 16384)

AT_FOUR_SIZES("crc32", check<crc32_z>);
AT_FOUR_SIZES("adler32", check<adler32_z>);
AT_FOUR_SIZES("deflate_fast", pack<1>);
AT_FOUR_SIZES("deflate", pack<6>);
AT_FOUR_SIZES("inflate", unpack);

BENCHMARK_MAIN();
