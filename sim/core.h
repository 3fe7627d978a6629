/* Valgrind's core, as the tool uses it: the public headers, and the few functions that they leave out. */
#ifndef SIM_CORE_H
#define SIM_CORE_H

#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_debuginfo.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_options.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vkiscnums.h>

#undef LIKELY
#undef UNLIKELY
#include "base/compiler.h"
#include "base/sim_protocol.h"

/* Moves a descriptor to where the program can neither see nor close it, and has it closed on exec. */
extern Int VG_(safe_fd)(Int descriptor);
extern SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT length, UInt protection, Int descriptor,
                                                      Off64T offset);
extern void VG_(set_SP)(ThreadId thread, Addr pointer);
extern UWord *VG_(client_auxv);

/* The file that is mapped at an address, or nullptr. */
static inline const HChar *sim_file_at(Addr address)
{
    const NSegment *segment = VG_(am_find_nsegment)(address);
    return segment ? VG_(am_get_filename)(segment) : nullptr;
}

/* The memory that this process shares with the rest of the run. */
extern struct sim_run *sim_run;

/* All that this process has run. Translated code adds to it. */
extern ULong sim_instructions;

/* What the running thread has counted since it last stopped. */
extern struct tally sim_recent;

#endif
