#include "sys/files.h"

#include "base/text.h"
#include "sys/call.h"
#include "sys/descriptors.h"

#include <fcntl.h>

/* As getdents64 lays it out. */
struct directory_entry {
    uint64_t inode;
    int64_t offset;
    unsigned short size;
    unsigned char type;
    char name[];
};

static int open_to_read(const char *path, int flags)
{
    return (int)hwt_sys_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC | flags, 0, 0);
}

/* Reads until the buffer is full or the file ends. Gives the number of bytes, or a negative errno. */
static long fill(int descriptor, char *buffer, size_t size)
{
    size_t length = 0;
    long got = 0;
    while (length < size && (got = hwt_sys_call(SYS_read, descriptor, (long)(buffer + length),
                                                (long)(size - length), 0, 0)) > 0)
        length += (size_t)got;
    return got < 0 ? got : (long)length;
}

int hwt_sys_read_text(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    int descriptor = open_to_read(path, 0);
    if (descriptor < 0)
        return descriptor;
    long got = fill(descriptor, text, size - 1);
    hwt_sys_close(descriptor);

    size_t length = got < 0 ? 0 : (size_t)got;
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return got < 0 ? (int)got : 0;
}

const char *hwt_sys_read_whole(struct pool *pool, const char *path, size_t *length)
{
    int descriptor = open_to_read(path, 0);
    char *text = NULL;
    *length = 0;
    for (size_t size = 4096; descriptor >= 0; size *= 4) {
        char *larger = POOL_ARRAY(pool, char, size + 1);
        long got = larger ? fill(descriptor, larger + *length, size - *length) : -ENOMEM;
        if (got >= 0 && text)
            memcpy(larger, text, *length);
        text = got < 0 ? NULL : larger;
        *length = got < 0 ? 0 : *length + (size_t)got;
        if (*length < size) {
            hwt_sys_close(descriptor);
            break;
        }
    }
    return text;
}

/* A Shell sort, because qsort calls malloc. */
static void sort_names(struct names *names)
{
    const char **items = names->items;
    for (size_t gap = names->count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t i = gap; i < names->count; i++) {
            const char *moving = items[i];
            size_t place = i;
            for (; place >= gap && strcmp(items[place - gap], moving) > 0; place -= gap)
                items[place] = items[place - gap];
            items[place] = moving;
        }
    }
}

int hwt_sys_list_directory(struct pool *pool, const char *path, struct names *names)
{
    *names = (struct names){0};
    int directory = open_to_read(path, O_DIRECTORY);
    if (directory < 0)
        return directory;

    uint64_t buffer[512];
    long filled = 0;
    while ((filled = hwt_sys_call(SYS_getdents64, directory, (long)buffer, sizeof buffer, 0, 0)) > 0) {
        for (long at = 0; at < filled;) {
            const struct directory_entry *entry = (const void *)((const char *)buffer + at);
            const char **name = entry->name[0] == '.' ? NULL : POOL_APPEND(pool, names->items, names->count);
            if (name)
                *name = hwt_pool_copy(pool, entry->name);
            at += entry->size;
        }
    }
    hwt_sys_close(directory);

    sort_names(names);
    return pool->failed ? -ENOMEM : (int)filled;
}

int hwt_sys_open_directory(const char *path)
{
    return open_to_read(path, O_DIRECTORY);
}

/* The mount table writes blanks and backslashes as three octal digits. */
static const char *unescaped(struct pool *pool, const char *text)
{
    char *plain = POOL_ARRAY(pool, char, strlen(text) + 1);
    for (char *end = plain; plain && *text; end++) {
        bool escape = *text == '\\' && strspn(text + 1, "01234567") >= 3;
        *end = (char)(escape ? (text[1] & 3) << 6 | (text[2] & 7) << 3 | (text[3] & 7) : *text);
        text += escape ? 4 : 1;
    }
    return plain;
}

static bool has_option(struct pool *pool, const char *options, const char *option)
{
    while (options)
        if (strcmp(hwt_next_field(pool, &options, ','), option) == 0)
            return true;
    return false;
}

const char *hwt_sys_find_mount(struct pool *pool, const char *type, const char *option)
{
    enum { DEVICE, DIRECTORY, TYPE, OPTIONS, FIELDS };
    struct pool scratch = {0};
    const char *found = NULL;
    const char *table = hwt_sys_read_whole(&scratch, "/proc/self/mounts", &(size_t){0});
    while (table && !found) {
        const char *fields[FIELDS];
        hwt_split_fields(&scratch, hwt_next_field(&scratch, &table, '\n'), ' ', fields, FIELDS);
        if (strcmp(fields[TYPE], type) == 0 && (!option || has_option(&scratch, fields[OPTIONS], option)))
            found = unescaped(pool, fields[DIRECTORY]);
    }
    pool->failed |= scratch.failed;
    hwt_pool_free(&scratch);
    return found;
}

const char *hwt_stat_field(const char *text, int number)
{
    /* The second field is a name that may itself hold spaces and brackets. */
    const char *field = strrchr(text, ')');
    for (int i = 2; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : "";
}
