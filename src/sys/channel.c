/* A socket pair, since unlike a pipe it can be written to without the risk of SIGPIPE. */
#include "sys/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

int hwt_sys_open_channel(int *ours, int *theirs)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -errno;

    /* The copy is clear of the standard streams, which the program gets anew. */
    *ours = ends[0];
    *theirs = fcntl(ends[1], F_DUPFD, STDERR_FILENO + 1);
    int result = *theirs < 0 ? -errno : 0;
    close(ends[1]);
    if (result < 0)
        close(ends[0]);
    return result;
}

bool hwt_sys_adopt_channel(int channel)
{
    struct stat status;
    return fstat(channel, &status) == 0 && S_ISSOCK(status.st_mode) &&
           fcntl(channel, F_SETFD, FD_CLOEXEC) == 0;
}

void hwt_sys_close_channel(int channel)
{
    close(channel);
}

bool hwt_sys_send(int channel, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t sent = send(channel, (const char *)bytes + done, length - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool hwt_sys_receive(int channel, void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t received = recv(channel, (char *)bytes + done, length - done, 0);
        if (received == 0 || (received < 0 && errno != EINTR))
            return false;
        done += received > 0 ? (size_t)received : 0;
    }
    return true;
}
