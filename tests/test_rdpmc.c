/* The real rdpmc instruction. It traps in a process that has no counter mapped, and a signal handler then
 * plays the CPU's part, so this needs no PMU. */
#include "check.h"
#include "read/registers.h"

#include <signal.h>
#include <ucontext.h>

#if defined(__x86_64__)
static struct perf_event_mmap_page page = {.index = 3, .offset = 5000, .cap_user_rdpmc = 1, .pmc_width = 48};
static volatile uint32_t register_asked_for = UINT32_MAX;

static void emulate([[maybe_unused]] int signal, siginfo_t *, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (memcmp((const void *)registers[REG_RIP], "\x0f\x33", 2) != 0)
        abort();
    register_asked_for = (uint32_t)registers[REG_RCX];
    /* -16, in 48 bits. */
    registers[REG_RAX] = 0xfffffff0;
    registers[REG_RDX] = 0xffff;
    registers[REG_RIP] += 2;
}

static void the_instruction_reads_the_pages_register(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = emulate, .sa_flags = SA_SIGINFO}, nullptr);
    uint64_t count = hwt_register_count(&(struct mapped_counter){.page = &page});
    if (register_asked_for == UINT32_MAX)
        skip_because("rdpmc does not trap on this machine");
    assert_int_equal(register_asked_for, 2);
    assert_int_equal(count, 5000 - 16);
}
#else
static void the_instruction_reads_the_pages_register(void)
{
    skip_because("this is not x86-64");
}
#endif

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {ISOLATED(the_instruction_reads_the_pages_register)};
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
