#include "sys/files.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdlib.h>
#include <unistd.h>

int hwt_sys_read_text(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -errno;
    size_t length = 0;
    ssize_t got = 0;
    while (length + 1 < size && (got = read(descriptor, text + length, size - 1 - length)) > 0)
        length += (size_t)got;
    int result = got < 0 ? -errno : 0;
    close(descriptor);
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return result;
}

static int by_name(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

int hwt_sys_list_directory(struct pool *pool, const char *path, struct names *names)
{
    *names = (struct names){0};
    DIR *directory = opendir(path);
    if (!directory)
        return -errno;
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
        const char **name = entry->d_name[0] == '.' ? NULL : POOL_APPEND(pool, names->items, names->count);
        if (name)
            *name = hwt_pool_copy(pool, entry->d_name);
    }
    closedir(directory);
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, by_name);
    return pool->failed ? -ENOMEM : 0;
}

int hwt_sys_open_directory(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return descriptor < 0 ? -errno : descriptor;
}

const char *hwt_sys_find_mount(struct pool *pool, const char *type, const char *option)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return NULL;
    const char *found = NULL;
    struct mntent mount;
    char strings[4096];
    while (!found && getmntent_r(table, &mount, strings, sizeof strings))
        if (strcmp(mount.mnt_type, type) == 0 && (!option || hasmntopt(&mount, option)))
            found = hwt_pool_copy(pool, mount.mnt_dir);
    endmntent(table);
    return found;
}
