/* A system call that the host program cannot notice: it leaves errno alone, is no cancellation point, and
 * bypasses any wrapper that the host has put around libc's function of the same name. */
#ifndef HWT_SYS_CALL_H
#define HWT_SYS_CALL_H

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ThreadSanitizer takes a call to `clone` for a fork, and does not see glibc's other name for it. */
#ifdef __GLIBC__
int __clone(int (*start)(void *), void *stack_top, int flags, void *argument, ...); // NOLINT
#define CLONE __clone
#else
#define CLONE clone
#endif

/* Gives the result, or a negative errno. */
static inline long hwt_sys_call(long number, long first, long second, long third, long fourth, long fifth)
{
    int saved_errno = errno;
    long result = syscall(number, first, second, third, fourth, fifth, 0L);
    if (result < 0)
        result = -errno;

    errno = saved_errno;
    return result;
}

#endif
