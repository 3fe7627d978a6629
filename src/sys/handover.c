/* The socket behind a handover. A request is a datagram that holds the secret, and the reply is one byte with
 * the descriptor attached. */
#include "sys/handover.h"

#include "sys/descriptors.h"
#include "sys/process.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

/* A message of one byte, with room for a descriptor. */
struct reply {
    struct msghdr message;
    struct iovec part;
    char byte;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct {
    bool is_open;
    pthread_t thread;
    int socket;
    int descriptor;
    struct ticket ticket;
} offer;

static void prepare_reply(struct reply *reply)
{
    *reply = (struct reply){};
    reply->part = (struct iovec){.iov_base = &reply->byte, .iov_len = 1};

    reply->message.msg_iov = &reply->part;
    reply->message.msg_iovlen = 1;
    reply->message.msg_control = reply->control;
    reply->message.msg_controllen = sizeof reply->control;
}

/* The path starts with a NUL, which makes the name abstract. */
static struct sockaddr_un address_of(const struct ticket *ticket)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "hwtally-%llx",
             (unsigned long long)ticket->name);
    return address;
}

static void send_descriptor(struct sockaddr_un *asker, socklen_t length)
{
    struct reply reply;
    prepare_reply(&reply);
    reply.message.msg_name = asker;
    reply.message.msg_namelen = length;

    struct cmsghdr *header = CMSG_FIRSTHDR(&reply.message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &offer.descriptor, sizeof(int));

    sendmsg(offer.socket, &reply.message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Both words are always compared, so that the time taken does not show which was right. */
static bool is_the_secret(const uint64_t secret[2])
{
    uint64_t differences = (secret[0] ^ offer.ticket.secret[0]) | (secret[1] ^ offer.ticket.secret[1]);
    return differences == 0;
}

static void *answer_requests(void *unused)
{
    while (LOAD(offer.is_open)) {
        uint64_t secret[2] = {};
        struct sockaddr_un asker;
        socklen_t length = sizeof asker;
        ssize_t got = recvfrom(offer.socket, secret, sizeof secret, 0, (struct sockaddr *)&asker, &length);
        if (got < 0 && errno != EINTR)
            break;

        if (is_the_secret(secret))
            send_descriptor(&asker, length);
    }
    return unused;
}

static int start_answering(void)
{
    struct sockaddr_un address = address_of(&offer.ticket);
    if (bind(offer.socket, (const struct sockaddr *)&address, sizeof address) < 0)
        return -errno;

    /* The thread inherits this mask, and so never takes a signal that is meant for the process. */
    sigset_t before = hwt_sys_block_all_signals();
    offer.is_open = true;
    int result = -pthread_create(&offer.thread, nullptr, answer_requests, nullptr);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);

    if (result < 0)
        offer.is_open = false;
    return result;
}

int hwt_sys_offer_descriptor(int descriptor, struct ticket *ticket)
{
    if (getrandom(ticket, sizeof *ticket, GRND_NONBLOCK) != sizeof *ticket)
        return -EAGAIN;

    offer.descriptor = descriptor;
    offer.ticket = *ticket;
    offer.socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (offer.socket < 0)
        return -errno;

    int result = start_answering();
    if (result < 0)
        hwt_sys_close(offer.socket);
    return result;
}

void hwt_sys_withdraw_offer(void)
{
    if (!offer.is_open)
        return;

    /* The shutdown wakes the thread from its recvfrom. */
    STORE(offer.is_open, false);
    shutdown(offer.socket, SHUT_RD);
    pthread_join(offer.thread, nullptr);
    hwt_sys_close(offer.socket);
}

static int connect_to_offer(int socket, const struct ticket *ticket)
{
    const struct timeval timeout = {.tv_sec = 2};
    const struct sockaddr_un address = address_of(ticket);

    /* Binding to nothing but the family has the kernel choose a name, which the reply needs to find us. */
    if (bind(socket, (const struct sockaddr *)&address, sizeof address.sun_family) < 0)
        return -errno;
    if (connect(socket, (const struct sockaddr *)&address, sizeof address) < 0)
        return -errno;

    if (setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) < 0)
        return -errno;
    if (setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) < 0)
        return -errno;
    return 0;
}

static int request(int socket, const struct ticket *ticket)
{
    int result = connect_to_offer(socket, ticket);
    if (result < 0)
        return result;
    if (send(socket, ticket->secret, sizeof ticket->secret, MSG_NOSIGNAL) < 0)
        return -errno;

    struct reply reply;
    prepare_reply(&reply);
    if (recvmsg(socket, &reply.message, MSG_CMSG_CLOEXEC) < 0)
        return -errno;

    struct cmsghdr *header = CMSG_FIRSTHDR(&reply.message);
    if (!header || header->cmsg_type != SCM_RIGHTS)
        return -EPROTO;

    int descriptor = -1;
    memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    return descriptor;
}

int hwt_sys_ask_for_descriptor(const struct ticket *ticket)
{
    int asker = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (asker < 0)
        return -errno;

    int result = request(asker, ticket);
    hwt_sys_close(asker);
    return result;
}
