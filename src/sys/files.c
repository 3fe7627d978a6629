/* Reads files and directories with bare system calls, since stdio and opendir call malloc. */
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
    while (length < size) {
        long got = hwt_sys_call(SYS_read, descriptor, (long)(buffer + length), (long)(size - length), 0, 0);
        if (got < 0)
            return got;
        if (got == 0)
            break;
        length += (size_t)got;
    }
    return (long)length;
}

int hwt_sys_read_text(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    int descriptor = open_to_read(path, 0);
    if (descriptor < 0)
        return descriptor;

    long got = fill(descriptor, text, size - 1);
    hwt_sys_close(descriptor);
    if (got < 0) {
        text[0] = '\0';
        return (int)got;
    }

    size_t length = (size_t)got;
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return 0;
}

/* The kernel's files do not tell their size, so the buffer grows until one is left with room to spare. */
static const char *read_to_end(struct pool *pool, int descriptor, size_t *length)
{
    enum { FIRST_SIZE = 4096, GROWTH = 4 };
    const char *text = nullptr;
    size_t filled = 0;

    for (size_t size = FIRST_SIZE;; size *= GROWTH) {
        char *larger = POOL_ARRAY(pool, char, size + 1);
        if (!larger)
            return nullptr;

        long got = fill(descriptor, larger + filled, size - filled);
        if (got < 0)
            return nullptr;
        if (text)
            memcpy(larger, text, filled);
        text = larger;
        filled += (size_t)got;

        if (filled < size) {
            *length = filled;
            return text;
        }
    }
}

const char *hwt_sys_read_whole(struct pool *pool, const char *path, size_t *length)
{
    *length = 0;
    int descriptor = open_to_read(path, 0);
    if (descriptor < 0)
        return nullptr;

    const char *text = read_to_end(pool, descriptor, length);
    hwt_sys_close(descriptor);
    return text;
}

/* The gaps of the sort below shrink by a factor of 2.2, and the last must be 1. */
static size_t next_gap(size_t gap)
{
    return gap == 2 ? 1 : gap * 5 / 11;
}

/* A Shell sort, because qsort calls malloc. */
static void sort_names(struct names *names)
{
    const char **items = names->items;
    for (size_t gap = names->count / 2; gap > 0; gap = next_gap(gap)) {
        for (size_t i = gap; i < names->count; i++) {
            const char *moving = items[i];
            size_t place = i;
            for (; place >= gap && strcmp(items[place - gap], moving) > 0; place -= gap)
                items[place] = items[place - gap];
            items[place] = moving;
        }
    }
}

/* `entries` is the `size` bytes that one getdents64 call gave. */
static void add_entries(struct pool *pool, const char *entries, long size, struct names *names)
{
    for (long at = 0; at < size;) {
        const struct directory_entry *entry = (const void *)(entries + at);
        at += entry->size;
        if (entry->name[0] == '.')
            continue;

        const char **name = POOL_APPEND(pool, names->items, names->count);
        if (name)
            *name = hwt_pool_copy(pool, entry->name);
    }
}

int hwt_sys_list_directory(struct pool *pool, const char *path, struct names *names)
{
    *names = (struct names){};
    int directory = open_to_read(path, O_DIRECTORY);
    if (directory < 0)
        return directory;

    uint64_t buffer[512];
    long filled = 0;
    for (;;) {
        filled = hwt_sys_call(SYS_getdents64, directory, (long)buffer, sizeof buffer, 0, 0);
        if (filled <= 0)
            break;
        add_entries(pool, (const char *)buffer, filled, names);
    }
    hwt_sys_close(directory);

    sort_names(names);
    return pool->failed ? -ENOMEM : (int)filled;
}

int hwt_sys_open_directory(const char *path)
{
    return open_to_read(path, O_DIRECTORY);
}

/* The mount table writes a blank or a backslash as a backslash and three octal digits. */
static const char *unescaped(struct pool *pool, const char *text)
{
    enum { OCTAL_DIGITS = 3 };
    char *plain = POOL_ARRAY(pool, char, strlen(text) + 1);
    if (!plain)
        return nullptr;

    for (char *end = plain; *text; end++) {
        bool is_escape = *text == '\\' && strspn(text + 1, "01234567") >= OCTAL_DIGITS;
        if (is_escape) {
            *end = (char)((text[1] & 3) << 6 | (text[2] & 7) << 3 | (text[3] & 7));
            text += 1 + OCTAL_DIGITS;
        } else {
            *end = *text;
            text++;
        }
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
    struct pool scratch = {};
    size_t length = 0;
    const char *table = hwt_sys_read_whole(&scratch, "/proc/self/mounts", &length);

    const char *found = nullptr;
    while (table && !found) {
        const char *line = hwt_next_field(&scratch, &table, '\n');
        const char *fields[FIELDS];
        hwt_split_fields(&scratch, line, ' ', fields, FIELDS);

        if (strcmp(fields[TYPE], type) != 0)
            continue;
        if (!option || has_option(&scratch, fields[OPTIONS], option))
            found = unescaped(pool, fields[DIRECTORY]);
    }

    hwt_pool_free_scratch(&scratch, pool);
    return found;
}

const char *hwt_stat_field(const char *text, int number)
{
    /* The program's name is in brackets and may itself hold spaces and brackets, so count from its end. */
    enum { NAME_FIELD = 2 };
    const char *field = strrchr(text, ')');
    for (int i = NAME_FIELD; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : "";
}
