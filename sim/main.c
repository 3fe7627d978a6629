/* hwtally's Valgrind tool, the simulated PMU. This file takes the core's calls: the start and end of a
 * process, its threads' turns, its system calls, and the library's requests. Valgrind runs one thread at a
 * time. */
#include "branches.h"
#include "caches.h"
#include "exec.h"
#include "first_stack.h"
#include "functions.h"
#include "instrument.h"
#include "queue.h"
#include "tallies.h"

static struct {
    bool is_renamed;
    bool has_started;
    bool is_forking;
    bool is_paused; /* the run's flag, as this process last saw it */
    ULong instructions_tallied;
} process;

/* ---- Turns ---- */

static void settle_functions(void)
{
    if (process.is_paused)
        sim_functions_discard();
    else
        sim_functions_hand_over();
}

static void begin_turn(ThreadId, [[maybe_unused]] ULong blocks)
{
    bool is_paused = LOAD(sim_run->is_paused);
    if (is_paused == process.is_paused)
        return;

    settle_functions();
    process.is_paused = is_paused;
}

/* A turn ends before every system call and request, so the tallies are up to date for those. */
static void end_turn(ThreadId thread, [[maybe_unused]] ULong blocks)
{
    sim_recent.costs[COST_INSTRUCTIONS] = sim_instructions - process.instructions_tallied;
    process.instructions_tallied = sim_instructions;
    sim_queue_drain();
    sim_tallies_add_recent(thread, process.is_paused);
}

/* ---- Threads and processes ---- */

static void before_new_thread(ThreadId parent, ThreadId child)
{
    if (parent == VG_INVALID_THREADID)
        return;

    STORE(sim_run->has_seen[VARIATION_THREADS], true);
    sim_tallies_new_thread(parent, child);
}

static void before_first_instruction(ThreadId thread)
{
    if (process.has_started)
        return;
    process.has_started = true;

    /* Threads go by the program's name, as they would without Valgrind. */
    VG_(prctl)(VKI_PR_SET_NAME, (Addr)VG_(basename)(VG_(args_the_exename)), 0, 0, 0);
    sim_rebuild_first_stack(thread, process.is_renamed);
}

/* The parent registers the child, which might be killed before it could do so itself. */
static void before_fork(ThreadId)
{
    FETCH_ADD(sim_run->unfinished_processes, 1);
    process.is_forking = true;
}

static void in_forked_child(ThreadId thread)
{
    sim_tallies_new_process(thread);
    sim_functions_discard();
}

static void at_exit([[maybe_unused]] Int status)
{
    settle_functions();
    FETCH_ADD(sim_run->unfinished_processes, -1);
}

/* ---- System calls ---- */

static bool is_exec(UInt number)
{
    return number == __NR_execve || number == __NR_execveat;
}

static bool is_random_device(Int descriptor)
{
    /* /dev/random and /dev/urandom are devices 1:8 and 1:9. */
    struct vg_stat status;
    return VG_(fstat)(descriptor, &status) == 0 && VKI_S_ISCHR(status.mode) && status.rdev / 2 == 0x108 / 2;
}

static bool takes_randomness(UInt number, const UWord *arguments, SysRes result)
{
    enum { NO_BLOCKING = 1 };

    /* glibc's malloc takes one word in this way, which has no effect on the work that it does. */
    if (number == __NR_getrandom)
        return arguments[1] != 0 && (arguments[1] != sizeof(UWord) || arguments[2] != NO_BLOCKING);
    return number == __NR_openat && !sr_isError(result) && is_random_device((Int)sr_Res(result));
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, [[maybe_unused]] UInt count)
{
    sim_recent.costs[COST_SYSTEM_CALLS]++;
    sim_tallies_add_recent(thread, process.is_paused);
    if (!is_exec(number))
        return;

    settle_functions();
    FETCH_ADD(sim_run->unfinished_execs, 1);
    const HChar *path = number == __NR_execve ? (const HChar *)arguments[0] : nullptr;
    sim_prepare_exec(thread, path, (const HChar *const *)arguments[1]);
}

static void after_system_call(ThreadId, UInt number, UWord *arguments, [[maybe_unused]] UInt count,
                              SysRes result)
{
    if (process.is_forking && sr_isError(result))
        FETCH_ADD(sim_run->unfinished_processes, -1);
    process.is_forking = false;

    if (is_exec(number)) {
        FETCH_ADD(sim_run->unfinished_execs, -1);
        sim_abandon_exec();
    }
    if (takes_randomness(number, arguments, result))
        STORE(sim_run->has_seen[VARIATION_RANDOMNESS], true);
}

/* ---- The library's requests ---- */

static void read_tally(UWord number, struct tally *copy)
{
    for (int cost = 0; cost < COSTS && number < SIM_MOST_TALLIES; cost++)
        copy->costs[cost] = LOAD(sim_run->tallies[number].costs[cost]);
}

static UWord take_message(void *buffer, SizeT size)
{
    if (size > SIM_MESSAGE_BYTES || !__atomic_exchange_n(&sim_run->message_waits, false, __ATOMIC_ACQ_REL))
        return 0;

    VG_(memcpy)(buffer, sim_run->message, size);
    return 1;
}

static void leave_message(const void *buffer, SizeT size)
{
    if (size > SIM_MESSAGE_BYTES)
        return;

    VG_(memcpy)(sim_run->message, buffer, size);
    sim_run->message_was_left = true;
}

static Bool take_request(ThreadId thread, UWord *words, UWord *answer)
{
    switch (words[0]) {
    case SIM_COUNTED_COSTS:
        *answer = words[1] == SIM_PROTOCOL ? sim_run->counted_costs : SIM_OTHER_RELEASE;
        return True;
    case SIM_OPEN_TALLY:
        *answer = sim_tallies_open(thread, (UInt)words[1] % SIM_SCOPES);
        return True;
    case SIM_READ_TALLY:
        read_tally(words[1], (struct tally *)words[2]);
        return True;
    case SIM_SET_PAUSED:
        STORE(sim_run->is_paused, words[1] != 0);
        return True;
    case SIM_FORGET_HISTORY:
        sim_caches_forget();
        sim_branches_forget();
        sim_functions_forget();
        return True;
    case SIM_TAKE_MESSAGE:
        *answer = take_message((void *)words[1], words[2]);
        return True;
    case SIM_LEAVE_MESSAGE:
        leave_message((const void *)words[1], words[2]);
        return True;
    default:
        return False;
    }
}

/* ---- Starting ---- */

static void map_run(Int descriptor)
{
    SysRes mapped = VG_(am_shared_mmap_file_float_valgrind)(sizeof *sim_run, VKI_PROT_READ | VKI_PROT_WRITE,
                                                            descriptor, 0);
    if (sr_isError(mapped)) {
        VG_(fmsg)("cannot map the memory that hwtally shares with this tool (error %lu).\n", sr_Err(mapped));
        VG_(exit)(1);
    }

    sim_run = (struct sim_run *)sr_Res(mapped);
    if (sim_run->protocol != SIM_PROTOCOL) {
        VG_(fmsg)("hwtally-sim is from another release of hwtally.\n");
        VG_(exit)(1);
    }
}

static void after_options(void)
{
    /* It starts quietly, which leaves out the banner. From here on the log must tell of any fatal signal. */
    VG_(clo_verbosity) = 1;

    struct inheritance inheritance = sim_take_inheritance();
    map_run(inheritance.run_descriptor);
    sim_tallies_begin(inheritance.tallies);
    process.is_renamed = inheritance.is_renamed;
    FETCH_ADD(sim_run->unfinished_execs, -1);
}

static void print_usage(void)
{
    VG_(printf)("    none; `hwtally stat --sim` runs this tool\n");
}

static void before_options(void)
{
    VG_(details_name)("hwtally-sim");
    VG_(details_version)(nullptr);
    VG_(details_description)("a simulated PMU");
    VG_(details_copyright_author)(
        "By the hwtally authors. It holds Valgrind's core, which is under the GNU GPL.");
    VG_(details_bug_reports_to)("the hwtally project");

    /* Following jumps lets Valgrind join both sides of a branch, and would count what never ran. */
    VG_(clo_vex_control).guest_chase = False;
    /* Exact registers at every access are kept only for code made at run time, which may rely on faults. */
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtMemAccess;
    VG_(clo_px_file_backed) = VexRegUpdSpAtMemAccess;

    VG_(basic_tool_funcs)(after_options, sim_instrument, at_exit);
    VG_(needs_command_line_options)(sim_is_inherited_option, print_usage, print_usage);
    VG_(needs_client_requests)(take_request);
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(track_start_client_code)(begin_turn);
    VG_(track_stop_client_code)(end_turn);
    VG_(track_pre_thread_ll_create)(before_new_thread);
    VG_(track_pre_thread_first_insn)(before_first_instruction);
    VG_(atfork)(before_fork, nullptr, in_forked_child);
}

VG_DETERMINE_INTERFACE_VERSION(before_options)
