#include "sys/publish.h"

#include "sys/call.h"
#include "sys/clock.h"
#include "sys/descriptors.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* "FIRST-PID:ITS-START:PID" of the run and the process that a report came from. */
#define RUN_ATTRIBUTE "user.hwtally.run"

/* renameat2's flags, which musl does not name. */
enum { NO_REPLACE = 1, EXCHANGE = 2 };

struct draft {
    struct pool pool;
    const char *destination;
    const char *directory; /* with its last slash */
    const char *name;      /* a hidden one, which the draft has only for a moment if the file system allows */
    int descriptor;
    bool is_named;
    sigset_t signals; /* the mask to go back to */
};

const char *hwt_numbered_path(struct pool *pool, const char *path, unsigned number)
{
    const char *dot = strrchr(path, '.');
    if (!dot || strchr(dot, '/') || dot == path || dot[-1] == '/')
        dot = path + strlen(path);
    return hwt_pool_text(pool, "%.*s.%u%s", (int)(dot - path), path, number, dot);
}

static const char *directory_of(struct pool *pool, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? hwt_pool_slice(pool, path, (size_t)(slash + 1 - path)) : "./";
}

/* Follows a symbolic link, also one that dangles, so that it is the link's target that gets replaced. */
static int find_destination(struct draft *draft, const char *path)
{
    for (int links = 0; links < 40; links++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target);
        draft->destination = path;
        draft->directory = directory_of(&draft->pool, path);
        if (length <= 0)
            return draft->pool.failed ? -ENOMEM : 0;
        path = hwt_pool_text(&draft->pool, "%s%.*s", target[0] == '/' ? "" : draft->directory, (int)length,
                             target);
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

    struct draft draft = {0};
    int result = find_destination(&draft, path);
    if (result == 0 && access(draft.directory, W_OK | X_OK) < 0)
        result = -errno;
    hwt_pool_free(&draft.pool);
    return result;
}

/* While the draft has its hidden name, a signal that ended the process would leave it behind. */
static void hold_signals(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < LENGTH(fatal); i++)
        sigaddset(&held, fatal[i]);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

static int open_draft(struct draft *draft)
{
    draft->name = hwt_pool_text(&draft->pool, "%s.hwtally-%d-%llx", draft->directory, getpid(),
                                (unsigned long long)hwt_sys_now());
    if (draft->pool.failed)
        return -ENOMEM;

    /* A file without a name can be given one only through /proc. */
    bool has_proc = access("/proc/self/fd", X_OK) == 0;
    int descriptor = has_proc ? open(draft->directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666) : -1;
    if (descriptor < 0) {
        hold_signals();
        descriptor = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        draft->is_named = descriptor >= 0;
    }
    if (descriptor < 0)
        return -errno;
    draft->descriptor = hwt_sys_move_aside(descriptor);
    return 0;
}

static int write_draft(struct draft *draft, file_writer *write, const void *context)
{
    int copy = fcntl(draft->descriptor, F_DUPFD_CLOEXEC, 0);
    int result = copy < 0 ? -errno : hwt_sys_write_descriptor(hwt_sys_move_aside(copy), write, context);
    if (result < 0 || draft->is_named)
        return result;

    char link[48];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", draft->descriptor);
    hold_signals();
    draft->is_named = linkat(AT_FDCWD, link, AT_FDCWD, draft->name, AT_SYMLINK_FOLLOW) == 0;
    return draft->is_named ? 0 : -errno;
}

static int rename_with(const char *from, const char *to, int flags)
{
    return (int)hwt_sys_call(SYS_renameat2, AT_FDCWD, (long)from, AT_FDCWD, (long)to, flags);
}

int hwt_sys_claim_free_name(struct pool *pool, const char **path)
{
    const char *wanted = *path;
    for (int number = 1; !pool->failed; *path = hwt_numbered_path(pool, wanted, (unsigned)++number)) {
        int claim = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (claim >= 0) {
            hwt_sys_close(claim);
            return number;
        }
        if (errno != EEXIST)
            return -errno;
    }
    return -ENOMEM;
}

static int rename_to_free_name(struct pool *pool, const char *from, const char *name)
{
    int result = hwt_sys_claim_free_name(pool, &name);
    if (result < 0)
        return result;
    result = rename(from, name) < 0 ? -errno : 0;
    if (result < 0)
        unlink(name);
    return result;
}

static const char *run_label(struct pool *pool, const struct run *run)
{
    return hwt_pool_text(pool, "%d:%u:", run->first.pid, run->first.started);
}

/* The pid to name the file after if it is to be kept, or else 0. A start time is too coarse to tell this
 * run's first file from the last of the run before, so it decides only for a file whose label cannot be read.
 * The file system may have no attributes, or a sandbox may refuse them to the writer or to this process. */
static int pid_of_file_to_keep(struct pool *pool, const char *path, const struct clash_rule *rule)
{
    const int64_t coarseness_of_file_times = 2000000000;
    struct stat status;
    if (stat(path, &status) < 0 || status.st_size == 0)
        return 0;
    int64_t written_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;

    char origin[64] = "";
    bool has_label = getxattr(path, RUN_ATTRIBUTE, origin, sizeof origin - 1) >= 0;
    const char *label = run_label(pool, &rule->run);
    bool of_this_run = written_ns >= rule->run.began_ns;
    if (has_label)
        of_this_run = strncmp(origin, label, strlen(label)) == 0 &&
                      written_ns >= rule->run.began_ns - coarseness_of_file_times;

    /* One that appeared while this process ran is kept too: an orphan cannot see where its run began. */
    if (!of_this_run && written_ns <= rule->run.joined_ns)
        return 0;
    const char *writer = strrchr(origin, ':');
    long pid = writer ? strtol(writer + 1, NULL, 10) : 0;
    return pid > 0 ? (int)pid : rule->pid;
}

static int keep_if_of_this_run(struct draft *draft, const char *old, const struct clash_rule *rule)
{
    int pid = pid_of_file_to_keep(&draft->pool, old, rule);
    if (!pid)
        return 0;
    return rename_to_free_name(&draft->pool, old,
                               hwt_numbered_path(&draft->pool, draft->destination, (unsigned)pid));
}

/* Several programs may finish at once. Each swaps its file in, and then looks at what it got in exchange. */
static int move_old_aside(struct draft *draft, const struct clash_rule *rule)
{
    int result = rename_with(draft->name, draft->destination, NO_REPLACE);
    if (result == 0)
        return 0;
    if (result == -EEXIST && rename_with(draft->name, draft->destination, EXCHANGE) == 0) {
        result = keep_if_of_this_run(draft, draft->name, rule);
        if (result < 0)
            rename_with(draft->name, draft->destination, EXCHANGE);
        return result;
    }

    /* The file system cannot swap. */
    result = keep_if_of_this_run(draft, draft->destination, rule);
    return result == 0 && rename(draft->name, draft->destination) < 0 ? -errno : result;
}

static int put_in_place(struct draft *draft, const struct clash_rule *rule)
{
    if (rule->action == NUMBER_NEW)
        return rename_to_free_name(&draft->pool, draft->name, draft->destination);
    if (rule->action == MOVE_OLD_ASIDE)
        return move_old_aside(draft, rule);
    return rename(draft->name, draft->destination) < 0 ? -errno : 0;
}

static void set_attributes(struct draft *draft, const struct clash_rule *rule, const struct stat *old)
{
    if (rule->action == MOVE_OLD_ASIDE) {
        const char *origin =
            hwt_pool_text(&draft->pool, "%s%d", run_label(&draft->pool, &rule->run), rule->pid);
        fsetxattr(draft->descriptor, RUN_ATTRIBUTE, origin, strlen(origin), 0);
    }
    if (!old)
        return;

    /* Only root can give a file away; for anyone else the new one is theirs. */
    bool changes_hands = old->st_uid != geteuid() || old->st_gid != getegid();
    if (!changes_hands || fchown(draft->descriptor, old->st_uid, old->st_gid) == 0 || errno == EPERM)
        fchmod(draft->descriptor, old->st_mode & 0777);
}

int hwt_sys_write_file(const char *path, const struct clash_rule *rule, file_writer *write,
                       const void *context)
{
    if (hwt_sys_is_written_in_place(path)) {
        int descriptor = hwt_sys_open_to_write(path);
        return descriptor < 0 ? descriptor : hwt_sys_write_descriptor(descriptor, write, context);
    }
    struct stat old;
    bool replaces = rule->action != NUMBER_NEW && stat(path, &old) == 0;
    if (replaces && access(path, W_OK) < 0)
        return -errno;

    struct draft draft = {.descriptor = -1};
    pthread_sigmask(SIG_BLOCK, NULL, &draft.signals);
    int result = find_destination(&draft, path);
    if (result == 0)
        result = open_draft(&draft);
    if (result == 0) {
        set_attributes(&draft, rule, replaces ? &old : NULL);
        result = write_draft(&draft, write, context);
    }
    if (result == 0)
        result = put_in_place(&draft, rule);

    if (draft.is_named)
        unlink(draft.name);
    if (draft.descriptor >= 0)
        hwt_sys_close(draft.descriptor);
    pthread_sigmask(SIG_SETMASK, &draft.signals, NULL);
    hwt_pool_free(&draft.pool);
    return result;
}
