/* The starter has no exit signal, so a plain wait neither finds it nor takes it for a command's leftover. It
 * clones each program with CLONE_PARENT, and the exec gives that the usual SIGCHLD. */
#include "sys/starter.h"

#include "sys/call.h"
#include "sys/launch.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* execvp copies a script's list of arguments to the stack, and that list can take megabytes. Only the pages
 * that are touched cost anything. The starter's own stack is the top of it. */
enum { STACK_SIZE = 8 * 1024 * 1024, STARTERS_OWN_STACK = 64 * 1024 };

struct start_request {
    char *const *arguments; /* nullptr to start nothing */
    const struct surroundings *surroundings;
    uintptr_t wants_spare; /* as wide as the rest, so that there is no padding to send */
};

struct start_reply {
    int child; /* or a negative errno */
    int exec_errno;
};

struct service {
    int sockets[2]; /* the caller's end and the starter's */
    char *stack;
    bool has_request;
    struct start_request request;
    struct start_reply reply;
};

/* False once the caller has gone. */
static bool receive_request(struct service *service)
{
    struct start_request *request = &service->request;
    service->has_request = recv(service->sockets[1], request, sizeof *request, 0) == sizeof *request;
    if (!service->has_request)
        *request = (struct start_request){};
    return service->has_request;
}

/* A Ctrl-C that came while a spare was waiting is for the caller to act on. */
static void drop_pending_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    while (sigtimedwait(&all, nullptr, &(struct timespec){}) > 0)
        continue;
}

/* It shares the starter's memory until its exec, and so can leave its errno there. */
static UNCHECKED_FRAME int run_program(void *context)
{
    struct service *service = context;
    if (!service->has_request && receive_request(service))
        drop_pending_signals();

    if (service->request.arguments)
        service->reply.exec_errno =
            hwt_sys_execute(service->request.arguments, service->request.surroundings);
    _exit(1);
}

static int clone_program(struct service *service)
{
    char *stack = service->stack + STACK_SIZE - STARTERS_OWN_STACK;
    int child = CLONE(run_program, stack, CLONE_VM | CLONE_VFORK | CLONE_PARENT, service);
    return child < 0 ? -errno : child;
}

/* A spare takes the next request itself. Either way the clone returns at the exec, and we then answer. */
static UNCHECKED_FRAME int serve(void *context)
{
    struct service *service = context;
    close(service->sockets[0]);
    hwt_sys_begin_supervising();

    for (;;) {
        service->has_request = false;
        service->reply.exec_errno = 0;
        if (service->request.wants_spare)
            service->reply.child = clone_program(service);

        /* There was no spare, or it was killed while it waited. */
        if (!service->has_request) {
            if (!receive_request(service))
                _exit(0);
            service->reply.child = clone_program(service);
        }
        send(service->sockets[1], &service->reply, sizeof service->reply, MSG_NOSIGNAL);
    }
}

/* After `unshare --pid` without --fork, the starter would be in another namespace than its parent. */
static bool children_share_pid_namespace(void)
{
    char own[32] = "";
    char childrens[32] = "";
    bool knows_own = readlink("/proc/self/ns/pid", own, sizeof own - 1) > 0;
    bool knows_childrens = readlink("/proc/self/ns/pid_for_children", childrens, sizeof childrens - 1) > 0;
    return knows_own == knows_childrens && strcmp(own, childrens) == 0;
}

/* A program that may be run but not read has children that it may not count, unless it was given a
 * capability. */
static bool may_count_children(void)
{
    return prctl(PR_GET_DUMPABLE) == 1 || getauxval(AT_SECURE);
}

static int fork_starter(struct service *service)
{
    service->stack = mmap(nullptr, STACK_SIZE, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (service->stack == MAP_FAILED)
        return -1;

    /* One huge page would be more than a small program's whole size. */
    madvise(service->stack, STACK_SIZE, MADV_NOHUGEPAGE);
    int pid = CLONE(serve, service->stack + STACK_SIZE, 0, service);
    munmap(service->stack, STACK_SIZE);
    return pid;
}

bool hwt_sys_starter_open(struct starter *starter)
{
    struct service service = {};
    if (!children_share_pid_namespace() || !may_count_children())
        return false;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, service.sockets) < 0)
        return false;

    int pid = fork_starter(&service);
    close(service.sockets[1]);
    if (pid < 0) {
        close(service.sockets[0]);
        return false;
    }

    starter->pid = pid;
    starter->socket = service.sockets[0];
    return true;
}

/* A plain wait finds the child only if it has reached its exec. */
static bool has_reached_exec(int child)
{
    siginfo_t unused;
    return waitid(P_PID, (id_t)child, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

int hwt_sys_starter_spawn(struct starter *starter, char *const *arguments,
                          const struct surroundings *surroundings)
{
    starter->has_spare = starter->works_ahead && arguments;
    struct start_request request = {
        .arguments = arguments, .surroundings = surroundings, .wants_spare = starter->has_spare};
    struct start_reply reply;
    if (send(starter->socket, &request, sizeof request, MSG_NOSIGNAL) != sizeof request ||
        recv(starter->socket, &reply, sizeof reply, 0) != sizeof reply)
        return -EPIPE;
    if (reply.child < 0 || has_reached_exec(reply.child))
        return reply.child;

    /* With no errno, a signal killed it on the way. */
    waitpid(reply.child, nullptr, __WALL);
    return reply.exec_errno ? -reply.exec_errno : -EINTR;
}

void hwt_sys_starter_discard_spare(struct starter *starter)
{
    if (starter->has_spare)
        hwt_sys_starter_spawn(starter, nullptr, nullptr);
}

void hwt_sys_starter_close(struct starter *starter)
{
    if (!starter->pid)
        return;

    hwt_sys_starter_discard_spare(starter);

    /* A forked child may have a copy of the socket, and the starter may have been stopped. */
    close(starter->socket);
    kill(starter->pid, SIGKILL);
    waitpid(starter->pid, nullptr, __WALL);
    *starter = (struct starter){};
}
