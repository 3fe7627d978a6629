/* Reading a hardware counter from user space. `index` is the one in the event's mapped page, and is not 0.
 * Each read waits for the instructions before it, or they could retire after it and be missed. */
#ifndef HWT_SYS_REGISTER_H
#define HWT_SYS_REGISTER_H

#include "base/compiler.h"

#if defined(__x86_64__)

#define SYS_REGISTER_INSTRUCTION "rdpmc"
#define SYS_REGISTER_REMEDY "echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc"
#define SYS_REGISTER_REQUEST 0

ALWAYS_INLINE bool hwt_sys_read_register(uint32_t index, uint64_t *value)
{
    uint32_t low;
    uint32_t high;
    __asm__ volatile("lfence; rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
    *value = (uint64_t)high << 32 | low;
    return true;
}

#elif defined(__aarch64__)

#define SYS_REGISTER_INSTRUCTION "mrs"
#define SYS_REGISTER_REMEDY "sudo sysctl kernel.perf_user_access=1"
#define SYS_REGISTER_REQUEST 2 /* the bit of config1 that asks for user access */

/* The register's name is part of the instruction, so each counter needs a case of its own. */
#define SYS_MRS(index, name)                                                                                 \
    case index:                                                                                              \
        __asm__ volatile("isb; mrs %0, " name : "=r"(*value) : : "memory");                                  \
        return true
#define SYS_COUNTER(number) SYS_MRS((number) + 1, "pmevcntr" #number "_el0")
#define SYS_FIVE_COUNTERS(a, b, c, d, e)                                                                     \
    SYS_COUNTER(a);                                                                                          \
    SYS_COUNTER(b);                                                                                          \
    SYS_COUNTER(c);                                                                                          \
    SYS_COUNTER(d);                                                                                          \
    SYS_COUNTER(e)

/* False for a register that this code does not know. */
ALWAYS_INLINE bool hwt_sys_read_register(uint32_t index, uint64_t *value)
{
    switch (index) {
        SYS_FIVE_COUNTERS(0, 1, 2, 3, 4);
        SYS_FIVE_COUNTERS(5, 6, 7, 8, 9);
        SYS_FIVE_COUNTERS(10, 11, 12, 13, 14);
        SYS_FIVE_COUNTERS(15, 16, 17, 18, 19);
        SYS_FIVE_COUNTERS(20, 21, 22, 23, 24);
        SYS_FIVE_COUNTERS(25, 26, 27, 28, 29);
        SYS_COUNTER(30);
        SYS_MRS(32, "pmccntr_el0");
    default:
        return false;
    }
}

#else

#define SYS_REGISTER_INSTRUCTION "none"
#define SYS_REGISTER_REMEDY nullptr
#define SYS_REGISTER_REQUEST 0

ALWAYS_INLINE bool hwt_sys_read_register([[maybe_unused]] uint32_t index, uint64_t *value)
{
    *value = 0;
    return false;
}

#endif
#endif
