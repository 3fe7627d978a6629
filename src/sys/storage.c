/* Reads and writes users' files through stdio, and recognises paths that lead to the process's own output. */
#include "sys/storage.h"

#include "sys/descriptors.h"
#include "sys/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

int hwt_sys_open_to_read(const char *path, size_t limit, FILE **stream)
{
    struct stat status;
    if (stat(path, &status) == 0 && (uint64_t)status.st_size >= limit)
        return -EFBIG;

    *stream = fopen(path, "re");
    return *stream ? 0 : -errno;
}

/* For a stdio call that failed, which need not have set errno. */
static int last_error(void)
{
    return errno ? -errno : -EIO;
}

static int read_to_end(FILE *stream, size_t limit, char **bytes, size_t *length)
{
    enum { FIRST_CAPACITY = 64 << 10 };
    for (size_t capacity = FIRST_CAPACITY; *length < limit; capacity *= 2) {
        char *larger = realloc(*bytes, capacity + 1);
        if (!larger)
            return -ENOMEM;
        *bytes = larger;

        *length += fread(larger + *length, 1, capacity - *length, stream);
        larger[*length] = '\0';
        if (*length < capacity)
            return ferror(stream) ? last_error() : 0;
    }
    return -EFBIG;
}

int hwt_sys_read_file(const char *path, size_t limit, char **bytes, size_t *length)
{
    *bytes = nullptr;
    *length = 0;

    FILE *stream = nullptr;
    int result = hwt_sys_open_to_read(path, limit, &stream);
    if (!stream)
        return result;

    result = read_to_end(stream, limit, bytes, length);
    fclose(stream);

    if (result < 0) {
        free(*bytes);
        *bytes = nullptr;
    }
    return result;
}

struct held_signals {
    sigset_t held;
    sigset_t before;
};

/* A write to a closed pipe, or past the limit on a file's size, raises a signal that would kill the host. */
static struct held_signals hold_write_signals(void)
{
    struct held_signals signals;
    sigemptyset(&signals.held);
    sigaddset(&signals.held, SIGPIPE);
    sigaddset(&signals.held, SIGXFSZ);

    pthread_sigmask(SIG_BLOCK, &signals.held, &signals.before);
    return signals;
}

/* A write that failed may have left one of the signals pending, which is discarded first. */
static void release_write_signals(const struct held_signals *signals, bool write_failed)
{
    if (write_failed) {
        const struct timespec no_wait = {};
        while (sigtimedwait(&signals->held, nullptr, &no_wait) > 0)
            continue;
    }

    pthread_sigmask(SIG_SETMASK, &signals->before, nullptr);
}

static bool put_bytes(FILE *stream, const char *bytes, size_t length)
{
    /* A stream that the host has written wide characters to takes no bytes, so they go to its descriptor. */
    if (fwide(stream, 0) > 0) {
        if (fflush(stream) != 0)
            return false;
        return dprintf(fileno(stream), "%.*s", (int)length, bytes) == (int)length;
    }

    if (fwrite(bytes, 1, length, stream) != length)
        return false;
    return fflush(stream) == 0;
}

int hwt_sys_write_stream(FILE *stream, const char *bytes, size_t length)
{
    struct held_signals signals = hold_write_signals();

    errno = 0;
    int result = 0;
    if (!put_bytes(stream, bytes, length))
        result = last_error();

    release_write_signals(&signals, result < 0);
    return result;
}

int hwt_sys_write_descriptor(int descriptor, file_writer *write, const void *context)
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

    release_write_signals(&signals, result < 0);
    return result;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_open_for_writing_on(int descriptor, const struct stat *file)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return false;
    if (status.st_dev != file->st_dev || status.st_ino != file->st_ino)
        return false;

    return (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* The descriptor by which this process writes to the file: stdout, stderr, or the one that the path names, as
 * /dev/fd/3 does. -1 if there is none. */
static int own_output(const char *path, const struct stat *file)
{
    int likeliest = STDOUT_FILENO;
    if (starts_with(path, "/dev/fd/") || starts_with(path, "/proc/self/fd/"))
        likeliest = (int)strtol(strrchr(path, '/') + 1, nullptr, 10);

    const int candidates[] = {likeliest, STDOUT_FILENO, STDERR_FILENO};
    for (size_t i = 0; i < LENGTH(candidates); i++)
        if (is_open_for_writing_on(candidates[i], file))
            return candidates[i];
    return -1;
}

bool hwt_sys_is_written_in_place(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return false;

    bool names_descriptor =
        starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") || starts_with(path, "/proc/");
    if (names_descriptor || !S_ISREG(status.st_mode))
        return true;
    return own_output(path, &status) >= 0;
}

/* What the host has printed so far must come before our output. The lock is only tried, because a thread that
 * is stuck in a write keeps it for ever. */
static void flush_hosts_output(void)
{
    if (ftrylockfile(stdout) != 0)
        return;

    struct held_signals signals = hold_write_signals();
    bool failed = fflush(stdout) != 0;
    release_write_signals(&signals, failed);

    funlockfile(stdout);
}

int hwt_sys_open_to_write(const char *path)
{
    struct stat status = {};
    int own = -1;
    if (stat(path, &status) == 0)
        own = own_output(path, &status);
    if (own >= 0 && is_open_for_writing_on(STDOUT_FILENO, &status))
        flush_hosts_output();

    /* The process's own output is duplicated. A file that is opened again has a position of its own, so the
     * host's next write would land on ours, and a socket cannot be opened again at all. */
    int descriptor = -1;
    if (own >= 0 && (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode)))
        descriptor = fcntl(own, F_DUPFD_CLOEXEC, 0);
    else if (hwt_sys_is_written_in_place(path))
        descriptor = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    else
        descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

    if (descriptor < 0)
        return -errno;
    return hwt_sys_move_aside(descriptor);
}

int hwt_sys_open_stream(const char *path, FILE **stream)
{
    int descriptor = hwt_sys_open_to_write(path);
    if (descriptor < 0)
        return descriptor;

    *stream = fdopen(descriptor, "w");
    if (!*stream) {
        close(descriptor);
        return -ENOMEM;
    }
    return 0;
}

bool hwt_sys_is_terminal(FILE *stream)
{
    int descriptor = fileno(stream);
    return descriptor >= 0 && isatty(descriptor);
}

const char *hwt_sys_absolute_path(struct pool *pool, const char *path)
{
    if (*path == '/')
        return hwt_pool_copy(pool, path);

    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory))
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
    if (pool->failed) {
        rmdir(name);
        return -ENOMEM;
    }
    return 0;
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
        unlinkat(dirfd(directory), entry->d_name, 0); // NOLINT(*StdCLibraryFunctions): dirfd cannot fail
    closedir(directory);

    rmdir(path);
}
