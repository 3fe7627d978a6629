/* Just before an exec, this makes copies of the run's descriptors that will survive it, and names them in
 * Valgrind's options. So a program can close all of its descriptors or change its user, and still be seen. */
#include "exec.h"

#include "first_stack.h"
#include "tallies.h"

#define TALLIES_OPTION "--tallies"
#define RENAMED_OPTION "--renamed"

enum { RUN, LOG };
static struct passed_descriptor {
    const HChar *option;
    Int hidden;
    Int copy;
} passed[] = {[RUN] = {.option = SIM_RUN_OPTION}, [LOG] = {.option = "--log-fd"}};

/* How many of Valgrind's options are the same for every process of the run. */
static Word lasting_options;

/* nullptr if the option has another name. */
static const HChar *value_of(const HChar *option, const HChar *name)
{
    SizeT length = VG_(strlen)(name);
    return VG_STREQN(length, option, name) && option[length] == '=' ? option + length + 1 : nullptr;
}

Bool sim_is_inherited_option(const HChar *option)
{
    return value_of(option, SIM_RUN_OPTION) || value_of(option, TALLIES_OPTION) ||
           value_of(option, RENAMED_OPTION);
}

static HChar *option_at(Word index)
{
    return *(HChar **)VG_(indexXA)(VG_(args_for_valgrind), index);
}

/* Takes an option out of those that an exec passes on. Gives its value, or "" if it is not there. */
static const HChar *take_option(const HChar *name)
{
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
        const HChar *value = value_of(option_at(i), name);
        if (value) {
            VG_(removeIndexXA)(VG_(args_for_valgrind), i);
            return value;
        }
    }
    return "";
}

struct inheritance sim_take_inheritance(void)
{
    for (SizeT i = 0; i < LENGTH(passed); i++) {
        const HChar *number = take_option(passed[i].option);
        passed[i].hidden = *number ? VG_(safe_fd)((Int)VG_(strtoll10)(number, nullptr)) : -1;
    }

    struct inheritance inheritance = {.run_descriptor = passed[RUN].hidden};
    inheritance.tallies = take_option(TALLIES_OPTION);
    inheritance.is_renamed = *take_option(RENAMED_OPTION);
    lasting_options = VG_(sizeXA)(VG_(args_for_valgrind));
    return inheritance;
}

static void add_word(const HChar *first, const HChar *middle, const HChar *last)
{
    HChar *word =
        VG_(malloc)("hwtally.option", VG_(strlen)(first) + VG_(strlen)(middle) + VG_(strlen)(last) + 1);
    VG_(sprintf)(word, "%s%s%s", first, middle, last);
    VG_(addToXA)(VG_(args_for_valgrind), &word);
}

static bool is_readable(const void *start, SizeT size)
{
    return start && VG_(am_is_valid_for_client)((Addr)start, size, VKI_PROT_READ);
}

/* VG_(basename) has one buffer, so it cannot give two at once. */
static const HChar *last_part_of(const HChar *path)
{
    const HChar *slash = VG_(strrchr)(path, '/');
    return slash ? slash + 1 : path;
}

/* Programs such as busybox run themselves again under another name, and go by that name. */
static void keep_name(const HChar *path, const HChar *const *arguments)
{
    if (!is_readable(path, 1) || !is_readable(arguments, sizeof *arguments) || !is_readable(arguments[0], 1))
        return;

    const HChar *name = arguments[0];
    if (VG_STREQ(path, "/proc/self/exe") && sim_own_program())
        path = sim_own_program();
    else if (VG_STREQ(last_part_of(path), last_part_of(name)))
        return;

    add_word(RENAMED_OPTION, "=", "yes");
    add_word(VG_(strchr)(path, '/') ? "" : "./", path, "");
    add_word(name, "", "");
}

void sim_prepare_exec(ThreadId thread, const HChar *path, const HChar *const *arguments)
{
    for (SizeT i = 0; i < LENGTH(passed); i++) {
        SysRes copy = VG_(dup)(passed[i].hidden);
        passed[i].copy = sr_isError(copy) ? -1 : (Int)sr_Res(copy);

        HChar number[16];
        VG_(sprintf)(number, "%d", passed[i].copy);
        add_word(passed[i].option, "=", number);
    }

    add_word(TALLIES_OPTION, "=", sim_tallies_as_text(thread));
    keep_name(path, arguments);
}

void sim_abandon_exec(void)
{
    for (SizeT i = 0; i < LENGTH(passed); i++)
        VG_(close)(passed[i].copy);

    for (Word last = VG_(sizeXA)(VG_(args_for_valgrind)) - 1; last >= lasting_options; last--) {
        VG_(free)(option_at(last));
        VG_(dropTailXA)(VG_(args_for_valgrind), 1);
    }
}
