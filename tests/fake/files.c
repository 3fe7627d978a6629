/* The made-up machine's files. A path that exists under its root is read from there; so is all of sysfs. */
#include "sys/files.h"
#include "faults.h"
#include "machine.h"
#include "sys/library.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[32];
static pid_t owner;

static const char *under_root(const char *path)
{
    static thread_local char joined[2 * PATH_MAX];
    snprintf(joined, sizeof joined, "%s%s", root, path);
    return joined;
}

static const char *redirected(const char *path)
{
    if (!root[0])
        return path;
    if (strncmp(path, "/sys/", 5) == 0)
        return under_root(path);
    if (strncmp(path, "/proc/", 6) == 0 && access(under_root(path), F_OK) == 0)
        return under_root(path);
    return path;
}

static int remove_one(const char *path, const struct stat *, [[maybe_unused]] int type, struct FTW *)
{
    return remove(path);
}

void fake_remove(const char *path)
{
    nftw(under_root(path), remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void remove_root(void)
{
    if (getpid() == owner)
        fake_remove("");
}

void fake_file(const char *path, const char *text)
{
    char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%s%s", root, path);
    for (char *slash = strchr(whole + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(whole, 0755);
        *slash = '/';
    }
    FILE *file = fopen(whole, "we");
    if (!file || fprintf(file, "%s\n", text) < 0 || fclose(file) != 0)
        abort();
}

void fake_pmu_file(const char *pmu, const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%s/%s", pmu, name);
    fake_file(path, text);
}

void fake_new_files(void)
{
    if (owner == getpid())
        remove_root();
    else
        atexit(remove_root);
    owner = getpid();

    snprintf(root, sizeof root, "/tmp/hwtally-fake-XXXXXX");
    if (!mkdtemp(root))
        abort();
}

WRAP(int, hwt_sys_read_text, (const char *path, char *text, size_t size))
{
    text[0] = '\0';
    return call_fails() ? -planned_errno() : __real_hwt_sys_read_text(redirected(path), text, size);
}

WRAP(int, hwt_sys_list_directory, (struct pool * pool, const char *path, struct names *names))
{
    *names = (struct names){};
    return call_fails() ? -planned_errno() : __real_hwt_sys_list_directory(pool, redirected(path), names);
}

WRAP(int, hwt_sys_open_directory, (const char *path))
{
    if (strstr(path, "/tracing/") && access(under_root("/tracefs-is-private"), F_OK) == 0)
        return -EACCES;
    return call_fails() ? -planned_errno() : __real_hwt_sys_open_directory(redirected(path));
}

WRAP(const char *, hwt_sys_find_mount, (struct pool * pool, const char *type, const char *option))
{
    return call_fails() || root[0] ? nullptr : __real_hwt_sys_find_mount(pool, type, option);
}

WRAP(bool, hwt_sys_load_library, (const char *name, const struct symbol *symbols, size_t count))
{
    return !call_fails() && !fake.without_libpfm && __real_hwt_sys_load_library(name, symbols, count);
}
