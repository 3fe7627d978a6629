/* A client request is a few instructions that have no effect on a real CPU. */
#include "sys/simulator.h"

#ifdef HWT_HAS_VALGRIND
#include <valgrind.h>
#endif

uintptr_t hwt_sys_ask_simulator([[maybe_unused]] enum sim_request request, [[maybe_unused]] uintptr_t first,
                                [[maybe_unused]] uintptr_t second)
{
#ifdef HWT_HAS_VALGRIND
    return VALGRIND_DO_CLIENT_REQUEST_EXPR(0, request, first, second, 0, 0, 0);
#else
    return 0;
#endif
}
