/* Keeps the library's descriptors at high numbers: in the last quarter below the limit, if there is room. */
#include "sys/descriptors.h"

#include "sys/call.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

/* The kernel's descriptor table is as long as the highest number in use, and every fork copies it. So even
 * under a limit of millions, our numbers start no higher than this. */
enum { HIGHEST_START = 8192 - 512 };

uint64_t hwt_sys_descriptor_limit(void)
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

uint64_t hwt_sys_next_descriptor(void)
{
    int descriptor = eventfd(0, EFD_CLOEXEC);
    if (descriptor < 0)
        return errno == EMFILE ? hwt_sys_descriptor_limit() : 0;

    hwt_sys_close(descriptor);
    return (uint64_t)descriptor;
}

int hwt_sys_first_number_aside(void)
{
    uint64_t limit = hwt_sys_descriptor_limit();
    uint64_t last_quarter = limit - limit / 4;
    return last_quarter < HIGHEST_START ? (int)last_quarter : HIGHEST_START;
}

int hwt_sys_move_aside(int descriptor)
{
    /* Each try that finds no room starts a quarter lower. */
    for (int start = hwt_sys_first_number_aside(); start > descriptor; start = start * 3 / 4) {
        int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, start);
        if (moved >= 0) {
            hwt_sys_close(descriptor);
            return moved;
        }
    }
    return descriptor;
}

void hwt_sys_close(int descriptor)
{
    hwt_sys_call(SYS_close, descriptor, 0, 0, 0, 0);
}
