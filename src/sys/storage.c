#include "sys/storage.h"

#include "sys/clock.h"
#include "sys/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_to_end(int descriptor, size_t capacity, size_t limit, char **bytes, size_t *length)
{
    for (;; capacity *= 2) {
        char *larger = realloc(*bytes, capacity + 1);
        if (!larger)
            return -ENOMEM;
        *bytes = larger;
        ssize_t got = 0;
        while (*length < capacity && (got = read(descriptor, larger + *length, capacity - *length)) > 0)
            *length += (size_t)got;
        larger[*length] = '\0';
        if (got <= 0)
            return got < 0 ? -errno : 0;
        if (*length >= limit)
            return -EFBIG;
    }
}

int hwt_sys_read_file(const char *path, size_t limit, char **bytes, size_t *length)
{
    *bytes = NULL;
    *length = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -errno;
    struct stat status = {0};
    fstat(descriptor, &status);
    size_t size = (size_t)status.st_size;
    int result = size >= limit ? -EFBIG : read_to_end(descriptor, size + 4096, limit, bytes, length);
    close(descriptor);
    if (result < 0) {
        free(*bytes);
        *bytes = NULL;
    }
    return result;
}

struct held_signals {
    sigset_t held;
    sigset_t before;
};

static struct held_signals hold_write_signals(void)
{
    struct held_signals signals;
    sigemptyset(&signals.held);
    sigaddset(&signals.held, SIGPIPE);
    sigaddset(&signals.held, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals.held, &signals.before);
    return signals;
}

static int release_write_signals(const struct held_signals *signals, int result)
{
    while (result < 0 && sigtimedwait(&signals->held, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &signals->before, NULL);
    return result;
}

static int last_error(void)
{
    return errno ? -errno : -EIO;
}

int hwt_sys_write_stream(FILE *stream, const char *bytes, size_t length)
{
    struct held_signals signals = hold_write_signals();
    errno = 0;
    bool written = fwrite(bytes, 1, length, stream) == length && fflush(stream) == 0;
    return release_write_signals(&signals, written ? 0 : last_error());
}

static int write_and_close(int descriptor, int (*write)(FILE *, const void *), const void *context)
{
    FILE *stream = fdopen(descriptor, "w");
    if (!stream) {
        close(descriptor);
        return -ENOMEM;
    }
    struct held_signals signals = hold_write_signals();
    errno = 0;
    int result = write(stream, context);
    if (fflush(stream) != 0 || ferror(stream))
        result = last_error();
    if (fclose(stream) != 0 && result == 0)
        result = last_error();
    return release_write_signals(&signals, result);
}

/* /dev/stdout may lead to a regular file, but that is the shell's to replace, not ours. */
bool hwt_sys_is_written_in_place(const char *path)
{
    struct stat status;
    bool names_descriptor = strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
                            strncmp(path, "/proc/", 6) == 0;
    return stat(path, &status) == 0 && (names_descriptor || !S_ISREG(status.st_mode));
}

/* Follows a symbolic link, also one that dangles, so that it is the link's target that gets replaced. */
static int find_destination(const char *path, char destination[PATH_MAX])
{
    if (snprintf(destination, PATH_MAX, "%s", path) >= PATH_MAX)
        return -ENAMETOOLONG;
    for (int links = 0; links < 40; links++) {
        char target[PATH_MAX];
        ssize_t length = readlink(destination, target, sizeof target);
        if (length <= 0)
            return 0;
        char *slash = strrchr(destination, '/');
        size_t kept = slash && target[0] != '/' ? (size_t)(slash + 1 - destination) : 0;
        if (kept + (size_t)length >= PATH_MAX)
            return -ENAMETOOLONG;
        memcpy(destination + kept, target, (size_t)length);
        destination[kept + (size_t)length] = '\0';
    }
    return -ELOOP;
}

int hwt_sys_check_writable(const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists ? access(path, W_OK) < 0 : errno != ENOENT || !*path)
        return -errno;
    if (exists && hwt_sys_is_written_in_place(path))
        return S_ISDIR(status.st_mode) ? -EISDIR : 0;
    char destination[PATH_MAX];
    int result = find_destination(path, destination);
    return result == 0 && access(dirname(destination), W_OK | X_OK) < 0 ? -errno : result;
}

static int replace_file(const char *path, const struct stat *old, int (*write)(FILE *, const void *),
                        const void *context)
{
    char destination[PATH_MAX];
    char temporary[PATH_MAX + 64];
    int result = find_destination(path, destination);
    if (result < 0)
        return result;
    const char *slash = strrchr(destination, '/');
    snprintf(temporary, sizeof temporary, "%.*s.hwtally-%d-%llx", slash ? (int)(slash + 1 - destination) : 0,
             destination, getpid(), (unsigned long long)hwt_sys_now());
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return -errno;
    /* Only root can give a file away; for anyone else the new one is theirs. */
    if (old && (fchown(descriptor, old->st_uid, old->st_gid) == 0 || errno == EPERM))
        fchmod(descriptor, old->st_mode & 0777);
    result = write_and_close(descriptor, write, context);
    if (result == 0 && rename(temporary, destination) < 0)
        result = -errno;
    if (result < 0)
        unlink(temporary);
    return result;
}

int hwt_sys_write_file(const char *path, int (*write)(FILE *stream, const void *context), const void *context)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return errno == ENOENT ? replace_file(path, NULL, write, context) : -errno;
    if (!hwt_sys_is_written_in_place(path))
        return access(path, W_OK) < 0 ? -errno : replace_file(path, &status, write, context);
    int descriptor = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    return descriptor < 0 ? -errno : write_and_close(descriptor, write, context);
}

bool hwt_sys_is_terminal(FILE *stream)
{
    int descriptor = fileno(stream);
    return descriptor >= 0 && isatty(descriptor);
}

const char *hwt_sys_absolute_path(struct pool *pool, const char *path)
{
    char directory[PATH_MAX];
    if (*path == '/' || !getcwd(directory, sizeof directory))
        return hwt_pool_copy(pool, path);
    return hwt_pool_text(pool, "%s/%s", directory, path);
}

int hwt_sys_make_scratch_directory(struct pool *pool, const char **path)
{
    char name[PATH_MAX];
    const char *parent = hwt_sys_environment("TMPDIR");
    snprintf(name, sizeof name, "%s/hwtally-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(name))
        return -errno;
    *path = hwt_sys_absolute_path(pool, name);
    if (pool->failed)
        rmdir(name);
    return pool->failed ? -ENOMEM : 0;
}

void hwt_sys_remove_file(const char *path)
{
    unlink(path);
}

void hwt_sys_remove_directory(const char *path)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory))
        unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
    rmdir(path);
}
