/* The standard streams of the programs that we start. */
#ifndef HWT_SYS_STREAMS_H
#define HWT_SYS_STREAMS_H

#include "base/compiler.h"

#include <signal.h>
#include <time.h>

#define NULL_DEVICE "/dev/null"

enum stream { STREAM_INPUT, STREAM_OUTPUT, STREAM_ERRORS, STREAMS };

/* Zeroed, the program shares our own stream. */
struct redirection {
    const char *path; /* opened anew for each run */
    bool is_drained;  /* a pipe that we empty while we wait; see hwt_sys_open_drains */
};

/* What a program is started with, besides its arguments. */
struct surroundings {
    struct redirection streams[STREAMS];
    bool rewinds_input;       /* our own stdin is a file, and each run reads it from where we found it */
    char *const *environment; /* nullptr for our own */
};

/* For a child that is about to exec. Gives 0 or an errno. */
int hwt_sys_redirect(const struct surroundings *surroundings);

/* True if our stdin is a regular file. Its position is then noted, for this process and later forks. */
bool hwt_sys_mark_input(void);
void hwt_sys_rewind_input(void);
/* True if there are signs that this process has read from its stdin. */
bool hwt_sys_has_read_input(void);
/* True if our stdin is a pipe with bytes waiting in it. */
bool hwt_sys_has_piped_input(void);
/* 0 if the path can be read again and again, -ESPIPE if only once, or another negative errno. */
int hwt_sys_check_input(const char *path);

/* Makes the two pipes, and gives 0 or a negative errno. Close them even then. */
int hwt_sys_open_drains(void);
void hwt_sys_close_drains(void);
/* Empties them until one of the blocked signals is pending, or the timeout, which may be nullptr, is over.
 * It may return sooner, and then gives false. */
bool hwt_sys_drain(const sigset_t *signals, const struct timespec *timeout);
bool hwt_sys_has_drains(void);
/* The end of what went through the pipe for errors since the last call. It is valid until the next wait. */
const char *hwt_sys_take_errors(void);

#endif
