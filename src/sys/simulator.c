/* A client request is a few instructions that have no effect on a real CPU. */
#include "sys/simulator.h"

#ifdef HWT_HAS_VALGRIND
#include <valgrind.h>
#endif

uintptr_t hwt_sys_ask_simulator(enum sim_request request, uintptr_t first, uintptr_t second)
{
#ifdef HWT_HAS_VALGRIND
    return VALGRIND_DO_CLIENT_REQUEST_EXPR(0, request, first, second, 0, 0, 0);
#else
    (void)request, (void)first, (void)second;
    return 0;
#endif
}
