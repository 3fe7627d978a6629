/* Replacements for some functions of Valgrind's core. The linker's --wrap puts each in place; CMakeLists.txt
 * finds them by the macro. */
#include "core.h"

struct sim_run *sim_run;
ULong sim_instructions;
struct tally sim_recent;

#define REPLACE(name, type, parameters)                                                                      \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters

/* ---- Running without Valgrind's launcher and files ---- */

HChar *__real_vgPlain_getenv(const HChar *name);

/* At each exec the core runs its launcher, whose name it takes from the environment. This tool is its own.
 * The core's other variables are the user's settings for Valgrind, and must have no effect here. */
REPLACE(vgPlain_getenv, HChar *, (const HChar *name))
{
    static HChar this_tool[] = "/proc/self/exe";

    if (VG_STREQ(name, "VALGRIND_LAUNCHER"))
        return this_tool;
    if (VG_STREQN(9, name, "VALGRIND_") || VG_STREQN(11, name, "DEBUGINFOD_"))
        return nullptr;
    return __real_vgPlain_getenv(name);
}

/* The callers of the rest ignore any result, and C lets the arguments go unread. */

/* These two edit the environment that a program passes to an exec. */
REPLACE(vgPlain_env_setenv, void, (void))
{
}
REPLACE(vgPlain_env_remove_valgrind_env_stuff, void, (void))
{
}

/* ---- Work that counting does not need ---- */

/* Line numbers, inlining and unwinding. They take most of the time to start, and the core gives up on a
 * program whose DWARF is newer than its reader. Symbols are still read. */
REPLACE(vgModuleLocal_read_debuginfo_dwarf3, void, (void))
{
}
REPLACE(vgModuleLocal_new_dwarf3_reader, void, (void))
{
}
REPLACE(vgModuleLocal_read_callframe_info_dwarf3, void, (void))
{
}

/* The translator's check of its own work, twice for every block. */
REPLACE(sanityCheckIRSB, void, (void))
{
}
