// Twenty benchmarks over zlib, as a project would write them for Google Benchmark. The one that the variable
// PLANTED names gets a tenth more bytes.
#include <benchmark/benchmark.h>
#include <zlib.h>

#include <cstdlib>
#include <format>
#include <random>
#include <string>
#include <vector>

using bytes = std::vector<Bytef>;

static bytes text_of(size_t size)
{
    static const char *const words[] = {"count ", "cycle ", "the ", "of ", "cache\n", "miss, ", "branch "};
    std::minstd_rand generator(1); // NOLINT(bugprone-random-generator-seed)
    std::string text;
    while (text.size() < size)
        text += words[generator() % std::size(words)] + std::to_string(generator() % 50);
    return {text.begin(), text.begin() + static_cast<ptrdiff_t>(size)};
}

static uLong pack(const bytes &text, bytes &packed, int level)
{
    uLongf length = packed.size();
    compress2(packed.data(), &length, text.data(), text.size(), level);
    return length;
}

template <typename Work> static void add(const std::string &name, size_t size, Work work)
{
    const char *planted = std::getenv("PLANTED");
    if (planted && name == planted)
        size += size / 10;

    benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State &state) {
        bytes text = text_of(size);
        bytes packed(compressBound(size));
        pack(text, packed, Z_DEFAULT_COMPRESSION);

        while (state.KeepRunning())
            benchmark::DoNotOptimize(work(text, packed));
    });
}

int main(int argc, char **argv)
{
    for (size_t size : {256U, 1024U, 4096U, 16384U}) {
        auto named = [size](const char *name) { return std::format("{}/{}", name, size); };
        add(named("crc32"), size, [](bytes &text, bytes &) { return crc32_z(0, text.data(), text.size()); });
        add(named("adler32"), size,
            [](bytes &text, bytes &) { return adler32_z(1, text.data(), text.size()); });
        add(named("deflate_fast"), size, [](bytes &text, bytes &packed) { return pack(text, packed, 1); });
        add(named("deflate"), size, [](bytes &text, bytes &packed) { return pack(text, packed, 6); });
        add(named("inflate"), size, [](bytes &text, bytes &packed) {
            uLongf length = text.size();
            return uncompress(text.data(), &length, packed.data(), packed.size());
        });
    }

    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
