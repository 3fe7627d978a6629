/* The CPU's name, and the rest from uname. */
#include "sys/machine.h"

#include "sys/cpu_model.h"

#include <sys/utsname.h>

struct machine hwt_sys_machine(struct pool *pool)
{
    struct utsname names = {};
    uname(&names);

    return (struct machine){
        .cpu = hwt_sys_cpu_name(pool),
        .kernel = hwt_pool_copy(pool, names.release),
        .host = hwt_pool_copy(pool, names.nodename),
    };
}
