/* The stack starts with the number of arguments and then three lists, each of which ends with a 0. They are
 * copied down to the start of their page, and edited on the way.
 *
 * libc's string functions take other paths near the end of a page. Left where it is, the stack would make
 * their counts follow the length of the program's path and of the environment. */
#include "first_stack.h"

enum { AUXV_END = 0, AUXV_ENTRY_POINT = 9 };

static const HChar *own_program;

const HChar *sim_own_program(void)
{
    return own_program;
}

/* Gives the new end of `to`, as do the next two. */
static UWord *copy_arguments(UWord *to, const UWord *arguments, UWord count, bool is_renamed)
{
    /* A script's interpreter, and any option for that, come before the program. */
    UWord program = count - 1 - (UWord)VG_(sizeXA)(VG_(args_for_client));
    UWord unwanted_name = program == 0 ? program : program + 1;

    *to++ = is_renamed ? count - 2 : count;
    for (UWord i = 0; i <= count; i++)
        if (!is_renamed || (i != unwanted_name && i != program + 2))
            *to++ = arguments[i];
    return to;
}

/* Valgrind puts a library of its own at the front of LD_PRELOAD, which this tool has no use for. False if the
 * variable has nothing else, and so was not the user's. */
static bool restore_preload(HChar *variable)
{
    static const HChar prefix[] = "LD_PRELOAD=";
    if (!VG_STREQN(sizeof prefix - 1, variable, prefix))
        return true;

    const HChar *colon = VG_(strchr)(variable, ':');
    if (colon)
        VG_(memmove)(variable + sizeof prefix - 1, colon + 1, VG_(strlen)(colon));
    return colon != nullptr;
}

static UWord *copy_environment(UWord *to, HChar **variables)
{
    VG_(client_envp) = (HChar **)to;
    for (; *variables; variables++)
        if (restore_preload(*variables))
            *to++ = (UWord)*variables;

    *to++ = 0;
    return to;
}

static void note_own_program(Addr entry_point)
{
    const HChar *path = sim_file_at(entry_point);
    if (path)
        own_program = VG_(strdup)("hwtally.program", path);
}

static void copy_auxiliary_vector(UWord *to, const UWord *pairs)
{
    VG_(client_auxv) = to;
    for (UWord type = ~0UL; type != AUXV_END; pairs += 2) {
        type = pairs[0];
        UWord value = pairs[1];
        if (type == AUXV_ENTRY_POINT)
            note_own_program(value);

        *to++ = type;
        *to++ = value;
    }
}

void sim_rebuild_first_stack(ThreadId thread, bool is_renamed)
{
    const UWord *old_start = (const UWord *)VG_(get_SP)(thread);
    UWord *start = (UWord *)VG_PGROUNDDN(old_start);

    UWord *end = copy_arguments(start, old_start + 1, old_start[0], is_renamed);
    end = copy_environment(end, VG_(client_envp));
    copy_auxiliary_vector(end, VG_(client_auxv));
    VG_(set_SP)(thread, (Addr)start);
}
