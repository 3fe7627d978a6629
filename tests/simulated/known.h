/* Work of a known size, which the compiler cannot change. */
#ifndef KNOWN_H
#define KNOWN_H

/* Two instructions a round, one of them a branch. `rounds` is at least 1. */
static inline __attribute__((always_inline)) void work(long rounds)
{
#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, 1\nb.ne 1b" : "+r"(rounds) : : "cc");
#else
    __asm__ volatile("1: dec %0\njnz 1b" : "+r"(rounds) : : "cc");
#endif
}

#endif
