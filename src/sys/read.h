/* The read() of a counter, as an inline system call. */
#ifndef HWT_SYS_READ_H
#define HWT_SYS_READ_H

#include "base/compiler.h"
#include "sys/call.h"

/* Reads a counter's descriptor, and gives the number of bytes or a negative errno. It leaves errno alone and
 * is no cancellation point. It is inline because the kernel clears the CPU's return predictor, after which
 * every frame between the system call and the caller costs a misprediction. */
ALWAYS_INLINE long hwt_sys_perf_read(int descriptor, void *buffer, size_t size)
{
    long result = SYS_read;
#if defined(__x86_64__) && defined(__LP64__) && !defined(__clang_analyzer__)
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"((long)descriptor), "S"(buffer), "d"(size)
                     : "rcx", "r11", "memory");
#else
    result = hwt_sys_call(result, descriptor, (long)buffer, (long)size, 0, 0);
#endif
    return result;
}

#endif
