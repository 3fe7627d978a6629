/* Each round is a subtraction and a branch. */
#include "sys/loop.h"

OUT_OF_LINE void hwt_sys_loop(unsigned long rounds)
{
#if defined(__x86_64__) || defined(__i386__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#elif defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
    while (rounds--)
        __asm__ volatile("");
#endif
}
