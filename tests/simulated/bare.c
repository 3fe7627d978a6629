/* A program with no libc and no `rep` instructions, so that it does the same under Valgrind as on a real CPU.
 * Build it with -static -nostdlib. With -DROUNDS it also works every level of the caches. */
#include <stddef.h>
#include <stdint.h>

#ifndef ROUNDS
#define ROUNDS 0
#endif

enum { LARGE = 24 << 20 };
static unsigned char memory[LARGE + 64];
static uint64_t seed = 1;
static volatile uint64_t sink;

static uint64_t next_random(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return seed >> 33;
}

static uint64_t fibonacci(uint64_t n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static uint64_t collatz(uint64_t n)
{
    uint64_t steps = 0;
    for (n++; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

/* Valgrind can join conditions like these into one block, and so count instructions that did not run. */
static uint64_t classify(uint64_t n)
{
    if (sink % 3 && n % 2 && n > 5)
        return 1;
    if (sink > 70 || n == 3 || sink % 5 == 0)
        return 2;
    return 3;
}

static void branch_about(void)
{
    static uint64_t (*const functions[])(uint64_t) = {fibonacci, collatz, classify};
    for (int i = 0; i < 600; i++)
        sink = functions[next_random() % 3](next_random() % 12);
}

/* Reads, writes and changes in place, some of which span two lines. */
static void touch(size_t span)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned;
    for (int i = 0; i < 20000; i++) {
        sink = *(volatile unaligned *)(memory + next_random() % span);
        *(volatile unaligned *)(memory + next_random() % span) = seed;
        *(unaligned *)(memory + next_random() % span) += seed;
    }
}

/* More code than the instruction cache holds. */
static void run_far(void)
{
    __asm__ volatile(".rept 40000\nnop\n.endr");
}

static void leave(void)
{
#ifdef __x86_64__
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
#else
    __asm__ volatile("mov x8, 93\nmov x0, 0\nsvc 0");
#endif
}

void start(void) __asm__("_start");

void start(void)
{
    branch_about();
    for (int round = 0; round < ROUNDS; round++) {
        touch(40 << 10);
        touch(2 << 20);
        touch(LARGE);
        run_far();
    }
    leave();
}
