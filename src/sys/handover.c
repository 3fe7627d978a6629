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
struct parcel {
    struct msghdr message;
    struct iovec part;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct {
    bool is_open;
    pthread_t thread;
    int socket;
    int descriptor;
    struct ticket ticket;
} offer;

static void prepare(struct parcel *parcel)
{
    *parcel = (struct parcel){.part = {&parcel->byte, 1},
                              .message = {.msg_iov = &parcel->part,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->control,
                                          .msg_controllen = sizeof parcel->control}};
}

static struct sockaddr_un address_of(const struct ticket *ticket)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "hwtally-%llx",
             (unsigned long long)ticket->name);
    return address;
}

static void send_descriptor(struct sockaddr_un *asker, socklen_t length)
{
    struct parcel parcel;
    prepare(&parcel);
    parcel.message.msg_name = asker;
    parcel.message.msg_namelen = length;
    struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &offer.descriptor, sizeof(int));
    sendmsg(offer.socket, &parcel.message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void *answer_requests(void *unused)
{
    while (LOAD(offer.is_open)) {
        uint64_t secret[2] = {0};
        struct sockaddr_un asker;
        socklen_t length = sizeof asker;
        if (recvfrom(offer.socket, secret, sizeof secret, 0, (struct sockaddr *)&asker, &length) < 0 &&
            errno != EINTR)
            break;
        if (((secret[0] ^ offer.ticket.secret[0]) | (secret[1] ^ offer.ticket.secret[1])) == 0)
            send_descriptor(&asker, length);
    }
    return unused;
}

static int start_answering(void)
{
    sigset_t before = hwt_sys_block_all_signals();
    offer.is_open = true;
    int result = -pthread_create(&offer.thread, NULL, answer_requests, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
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

    struct sockaddr_un address = address_of(ticket);
    int result = bind(offer.socket, (const struct sockaddr *)&address, sizeof address) < 0
                     ? -errno
                     : start_answering();
    if (result < 0)
        hwt_sys_close(offer.socket);
    return result;
}

void hwt_sys_withdraw_offer(void)
{
    if (!offer.is_open)
        return;
    STORE(offer.is_open, false);
    shutdown(offer.socket, SHUT_RD);
    pthread_join(offer.thread, NULL);
    hwt_sys_close(offer.socket);
}

static int request(int socket, const struct ticket *ticket)
{
    /* An address of nothing but the family asks the kernel for a name, which the answer needs. */
    const struct timeval patience = {.tv_sec = 2};
    const struct sockaddr_un address = address_of(ticket);
    struct parcel parcel;
    prepare(&parcel);
    if (bind(socket, (const struct sockaddr *)&address, sizeof address.sun_family) < 0 ||
        connect(socket, (const struct sockaddr *)&address, sizeof address) < 0 ||
        setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        send(socket, ticket->secret, sizeof ticket->secret, MSG_NOSIGNAL) < 0 ||
        recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC) < 0)
        return -errno;

    int descriptor = -EPROTO;
    struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
    if (header && header->cmsg_type == SCM_RIGHTS)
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
