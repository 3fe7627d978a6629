/* To be preloaded: answers as gVisor does, which has no perf_event_open and counts neither page faults nor
 * involuntary switches. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...) // NOLINT(readability-inconsistent-*)
{
    if (number == SYS_perf_event_open) {
        errno = ENODEV;
        return -1;
    }
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);

    typeof(syscall) *next = nullptr;
    void *symbol = dlsym(RTLD_NEXT, "syscall");
    memcpy(&next, &symbol, sizeof symbol);
    return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int getrusage(__rusage_who_t whom, struct rusage *usage) // NOLINT(readability-inconsistent-*)
{
    int result = (int)syscall(SYS_getrusage, whom, usage);
    usage->ru_minflt = usage->ru_majflt = usage->ru_nivcsw = 0;
    return result;
}
