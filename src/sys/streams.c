/* A program can tell /dev/null from a pipe, and some then skip their work. So output goes through pipes,
 * which all runs share. */
#include "sys/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_END, WRITE_END };
enum { PIPE_CAPACITY = 64 * 1024, ERRORS_KEPT = 300 };

static struct {
    off_t input_position;
    bool has_pipes;
    int pipes[STREAMS][2];
    int signals;   /* a signalfd */
    bool has_mask; /* it has been given its signals */
    char errors[ERRORS_KEPT + 1];
    size_t error_length;
} own;

static int open_as(const char *path, enum stream stream)
{
    int flags = stream == STREAM_INPUT ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
    int descriptor = open(path, flags, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return errno;

    if (descriptor != (int)stream) {
        dup2(descriptor, (int)stream);
        close(descriptor);
    }
    return 0;
}

int hwt_sys_redirect(const struct surroundings *surroundings)
{
    if (surroundings->rewinds_input)
        hwt_sys_rewind_input();

    int failure = 0;
    for (enum stream stream = 0; stream < STREAMS && !failure; stream++) {
        const struct redirection *redirection = &surroundings->streams[stream];
        if (redirection->path)
            failure = open_as(redirection->path, stream);
        else if (redirection->is_drained)
            dup2(own.pipes[stream][WRITE_END], (int)stream);
    }
    return failure;
}

bool hwt_sys_mark_input(void)
{
    struct stat status;
    own.input_position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return own.input_position >= 0 && fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

void hwt_sys_rewind_input(void)
{
    lseek(STDIN_FILENO, own.input_position, SEEK_SET);
}

bool hwt_sys_has_read_input(void)
{
    return lseek(STDIN_FILENO, 0, SEEK_CUR) > 0 || __fbufsize(stdin) > 0;
}

bool hwt_sys_has_piped_input(void)
{
    struct stat status;
    int waiting = 0;
    return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}

int hwt_sys_check_input(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || access(path, R_OK) < 0)
        return -errno;
    if (S_ISDIR(status.st_mode))
        return -EISDIR;
    return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ? -ESPIPE : 0;
}

/* If one of our own streams is closed, a new descriptor could take its number, and be lost to a dup2. */
static int above_standard_streams(int descriptor)
{
    if (descriptor < 0 || descriptor >= STREAMS)
        return descriptor;

    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STREAMS);
    close(descriptor);
    return moved;
}

int hwt_sys_open_drains(void)
{
    for (enum stream stream = STREAM_OUTPUT; stream < STREAMS; stream++) {
        int *ends = own.pipes[stream];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return -errno;

        ends[READ_END] = above_standard_streams(ends[READ_END]);
        ends[WRITE_END] = above_standard_streams(ends[WRITE_END]);
        if (ends[READ_END] < 0 || ends[WRITE_END] < 0)
            return -EMFILE;
    }

    sigset_t none;
    sigemptyset(&none);
    own.signals = above_standard_streams(signalfd(-1, &none, SFD_CLOEXEC));
    if (own.signals < 0)
        return -errno;
    own.has_pipes = true;
    return 0;
}

static void close_if_open(int descriptor)
{
    if (descriptor >= STREAMS)
        close(descriptor);
}

void hwt_sys_close_drains(void)
{
    for (enum stream stream = STREAM_OUTPUT; stream < STREAMS; stream++) {
        close_if_open(own.pipes[stream][READ_END]);
        close_if_open(own.pipes[stream][WRITE_END]);
    }
    close_if_open(own.signals);
    own = (typeof(own)){};
}

bool hwt_sys_has_drains(void)
{
    return own.has_pipes;
}

static void keep_errors(const char *bytes, size_t length)
{
    size_t fresh = length < ERRORS_KEPT ? length : ERRORS_KEPT;
    size_t old = own.error_length + fresh > ERRORS_KEPT ? ERRORS_KEPT - fresh : own.error_length;

    memmove(own.errors, own.errors + own.error_length - old, old);
    memcpy(own.errors + old, bytes + length - fresh, fresh);
    own.error_length = old + fresh;
}

/* A program's last bytes are in the pipe before its SIGCHLD is pending, so one poll sees both. */
bool hwt_sys_drain(const sigset_t *signals, const struct timespec *timeout)
{
    static char bytes[PIPE_CAPACITY];
    if (!own.has_mask)
        own.has_mask = signalfd(own.signals, signals, 0) >= 0;

    /* The signals take the place of stdin. */
    struct pollfd watched[STREAMS] = {{.fd = own.signals, .events = POLLIN}};
    for (enum stream stream = STREAM_OUTPUT; stream < STREAMS; stream++)
        watched[stream] = (struct pollfd){.fd = own.pipes[stream][READ_END], .events = POLLIN};
    int ready = ppoll(watched, STREAMS, timeout, nullptr);

    for (enum stream stream = STREAM_OUTPUT; stream < STREAMS && ready > 0; stream++) {
        if (!(watched[stream].revents & POLLIN))
            continue;
        ssize_t length = read(watched[stream].fd, bytes, sizeof bytes);
        if (length > 0 && stream == STREAM_ERRORS)
            keep_errors(bytes, (size_t)length);
    }

    bool is_late = timeout && timeout->tv_sec == 0 && timeout->tv_nsec == 0;
    return ready == 0 || is_late || (watched[0].revents & POLLIN);
}

const char *hwt_sys_take_errors(void)
{
    own.errors[own.error_length] = '\0';
    own.error_length = 0;
    return own.errors;
}
