/* The build gives this file the tool's name, and its folders in the build tree and in a prefix. */
#include "sys/sim_tool.h"

#include "sys/files.h"
#include "sys/launch.h"
#include "sys/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *if_runnable(const char *path)
{
    return path && access(path, X_OK) == 0 ? path : nullptr;
}

/* `file` is the command or the library, in the build tree or in a prefix that may have been moved. */
static const char *find_near(struct pool *pool, const char *file)
{
    static const char *const folders[] = {".", SIM_FOLDER_FROM_COMMAND, SIM_FOLDER_FROM_LIBRARY};
    char path[PATH_MAX];
    if (!realpath(file, path))
        return nullptr;
    *strrchr(path, '/') = '\0';

    const char *tool = nullptr;
    for (size_t i = 0; i < LENGTH(folders) && !tool; i++)
        tool = if_runnable(hwt_pool_text(pool, "%s/%s/" SIM_TOOL_NAME, path, folders[i]));
    return tool;
}

/* The shared library, or else the program that the static one is part of. */
static const char *own_file(void)
{
    static const char anchor = 0;
    Dl_info library;
    if (dladdr(&anchor, &library) && strstr(library.dli_fname, "libhwtally.so"))
        return library.dli_fname;
    return "/proc/self/exe";
}

/* The build tree may be long gone, and anyone could have made another in its place. */
static const char *find_in_build_tree(void)
{
    static const char path[] = SIM_BUILD_FOLDER "/" SIM_TOOL_NAME;
    struct stat status;
    bool is_trusted = lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                      (status.st_uid == 0 || status.st_uid == geteuid());
    return is_trusted ? if_runnable(path) : nullptr;
}

/* A program with the static library has nothing of ours beside it, and needs the places after the first. */
const char *hwt_sys_find_sim_tool(struct pool *pool)
{
    const char *tool = find_near(pool, own_file());
    if (!tool)
        tool = find_in_build_tree();
    if (!tool)
        tool = if_runnable(hwt_sys_environment(SIM_TOOL_VARIABLE));
    if (!tool)
        tool = if_runnable(SIM_INSTALL_FOLDER "/" SIM_TOOL_NAME);

    char command[PATH_MAX];
    if (!tool && hwt_sys_find_program("hwtally", command) == 0)
        tool = find_near(pool, command);
    return tool;
}

/* Gives a descriptor that is none of the standard streams, even if one of those is closed. */
static int make_inherited_file(const char *name)
{
    int descriptor = memfd_create(name, MFD_CLOEXEC);
    if (descriptor < 0)
        return -errno;

    int inherited = fcntl(descriptor, F_DUPFD, STDERR_FILENO + 1);
    if (inherited < 0)
        inherited = -errno;
    close(descriptor);
    return inherited;
}

int hwt_sys_open_sim_files(struct sim_files *files)
{
    *files = (struct sim_files){.run_descriptor = make_inherited_file("hwtally-sim"),
                                .log_descriptor = make_inherited_file("hwtally-sim-log")};
    if (files->run_descriptor < 0)
        return files->run_descriptor;
    if (files->log_descriptor < 0)
        return files->log_descriptor;

    /* Past the limit, ftruncate would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof *files->run)
        return -EFBIG;
    if (ftruncate(files->run_descriptor, sizeof *files->run) < 0 ||
        fcntl(files->log_descriptor, F_SETFL, O_APPEND) < 0)
        return -errno;

    void *run =
        mmap(nullptr, sizeof *files->run, PROT_READ | PROT_WRITE, MAP_SHARED, files->run_descriptor, 0);
    if (run == MAP_FAILED)
        return -errno;
    files->run = run;
    return 0;
}

void hwt_sys_close_sim_files(struct sim_files *files)
{
    if (files->run)
        munmap(files->run, sizeof *files->run);
    if (files->run_descriptor >= 0)
        close(files->run_descriptor);
    if (files->log_descriptor >= 0)
        close(files->log_descriptor);
}

const char *hwt_sys_read_sim_log(struct pool *pool, const struct sim_files *files)
{
    size_t length = 0;
    return hwt_sys_read_whole(pool, hwt_pool_text(pool, "/proc/self/fd/%d", files->log_descriptor), &length);
}
