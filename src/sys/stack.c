/* Maps stacks, and keeps the spare ones in slots that are exchanged atomically, so that no lock is needed. */
#include "sys/stack.h"

#include <sys/mman.h>
#include <unistd.h>

/* One for isolated work, and one for the helper thread that it may start. */
static char *spares[2];

char *hwt_sys_take_stack(void)
{
    for (size_t i = 0; i < LENGTH(spares); i++) {
        char *stack = __atomic_exchange_n(&spares[i], nullptr, __ATOMIC_ACQ_REL);
        if (stack)
            return stack;
    }

    char *stack =
        mmap(nullptr, OWN_STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return nullptr;

    mprotect(stack, (size_t)sysconf(_SC_PAGESIZE), PROT_NONE);
    return stack;
}

void hwt_sys_give_back_stack(char *stack)
{
    /* A stack that is pushed out of one slot goes on to the next. */
    for (size_t i = 0; i < LENGTH(spares) && stack; i++)
        stack = __atomic_exchange_n(&spares[i], stack, __ATOMIC_ACQ_REL);

    if (stack)
        munmap(stack, OWN_STACK_SIZE);
}

/* A plugin that is unloaded must leave nothing behind. */
AT_UNLOAD static void free_spare_stacks(void)
{
    for (size_t i = 0; i < LENGTH(spares); i++) {
        char *stack = __atomic_exchange_n(&spares[i], nullptr, __ATOMIC_ACQ_REL);
        if (stack)
            munmap(stack, OWN_STACK_SIZE);
    }
}
