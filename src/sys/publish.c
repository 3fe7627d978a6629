/* A file is first a draft, opened with O_TMPFILE in the destination's directory. Once written, the draft is
 * linked to a hidden name and renamed into place. Without O_TMPFILE it has the hidden name from the start. */
#include "sys/publish.h"

#include "base/units.h"
#include "sys/call.h"
#include "sys/clock.h"
#include "sys/descriptors.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

/* An extended attribute that says where a report came from, as "FIRST:START:PID": the pid and start time of
 * the run's first process, and the pid of the process whose report it is. */
#define RUN_ATTRIBUTE "user.hwtally.run"

/* renameat2's flags, which musl does not name. */
enum { NO_REPLACE = 1, EXCHANGE = 2 };

enum { NEW_FILE_MODE = 0666, PERMISSION_BITS = 0777 };

struct draft {
    struct pool pool;
    const char *destination;
    const char *directory; /* with its last slash */
    const char *name;      /* a hidden one, which the draft has only for a moment if the file system allows */
    int descriptor;
    bool is_open;
    bool is_named;
    sigset_t signals; /* the mask to go back to */
};

/* The last dot of the file's own name, unless the name starts with it. Otherwise the end of the path. */
static const char *ending_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;

    const char *dot = strrchr(name, '.');
    if (!dot || dot == name)
        return name + strlen(name);
    return dot;
}

const char *hwt_numbered_path(struct pool *pool, const char *path, unsigned number)
{
    const char *ending = ending_of(path);
    return hwt_pool_text(pool, "%.*s.%u%s", (int)(ending - path), path, number, ending);
}

static const char *directory_of(struct pool *pool, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return "./";
    return hwt_pool_slice(pool, path, (size_t)(slash + 1 - path));
}

/* Follows a symbolic link, also one that dangles, so that it is the link's target that gets replaced. */
static int find_destination(struct draft *draft, const char *path)
{
    enum { MOST_LINKS = 40 }; /* as many as the kernel follows */
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target);
        draft->destination = path;
        draft->directory = directory_of(&draft->pool, path);
        if (length <= 0)
            return draft->pool.failed ? -ENOMEM : 0;

        const char *base = target[0] == '/' ? "" : draft->directory;
        path = hwt_pool_text(&draft->pool, "%s%.*s", base, (int)length, target);
    }
    return -ELOOP;
}

int hwt_sys_check_writable(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (access(path, W_OK) < 0)
            return -errno;
        if (hwt_sys_is_written_in_place(path))
            return S_ISDIR(status.st_mode) ? -EISDIR : 0;
    } else if (errno != ENOENT || !*path) {
        return -errno;
    }

    /* The draft will be made in the destination's directory. */
    struct draft draft = {};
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

    pthread_sigmask(SIG_BLOCK, &held, nullptr);
}

static int open_draft(struct draft *draft)
{
    draft->name = hwt_pool_text(&draft->pool, "%s.hwtally-%d-%llx", draft->directory, getpid(),
                                (unsigned long long)hwt_sys_now());
    if (draft->pool.failed)
        return -ENOMEM;

    /* A file without a name can be given one only through /proc. */
    bool has_proc = access("/proc/self/fd", X_OK) == 0;
    int descriptor = -1;
    if (has_proc)
        descriptor = open(draft->directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, NEW_FILE_MODE);

    if (descriptor < 0) {
        hold_signals();
        descriptor = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        if (descriptor < 0)
            return -errno;
        draft->is_named = true;
    }

    draft->descriptor = hwt_sys_move_aside(descriptor);
    draft->is_open = true;
    return 0;
}

static int link_draft(struct draft *draft)
{
    char link[48];
    snprintf(link, sizeof link, "/proc/thread-self/fd/%d", draft->descriptor);

    hold_signals();
    if (linkat(AT_FDCWD, link, AT_FDCWD, draft->name, AT_SYMLINK_FOLLOW) < 0)
        return -errno;
    draft->is_named = true;
    return 0;
}

/* After a success the draft has its hidden name. */
static int write_draft(struct draft *draft, file_writer *write, const void *context)
{
    /* Writing closes the descriptor, and the draft's own is still needed to link it. */
    int copy = fcntl(draft->descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return -errno;

    int result = hwt_sys_write_descriptor(hwt_sys_move_aside(copy), write, context);
    if (result < 0 || draft->is_named)
        return result;
    return link_draft(draft);
}

static int rename_over(const char *from, const char *to)
{
    if (rename(from, to) < 0)
        return -errno;
    return 0;
}

static int rename_with(const char *from, const char *to, int flags)
{
    return (int)hwt_sys_call(SYS_renameat2, AT_FDCWD, (long)from, AT_FDCWD, (long)to, flags);
}

int hwt_sys_claim_free_name(struct pool *pool, const char **path)
{
    const char *wanted = *path;
    for (int number = 1; !pool->failed; number++) {
        int claim = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        if (claim >= 0) {
            hwt_sys_close(claim);
            return number;
        }
        if (errno != EEXIST)
            return -errno;

        *path = hwt_numbered_path(pool, wanted, (unsigned)number + 1);
    }
    return -ENOMEM;
}

static int rename_to_free_name(struct pool *pool, const char *from, const char *name)
{
    int result = hwt_sys_claim_free_name(pool, &name);
    if (result < 0)
        return result;

    result = rename_over(from, name);
    if (result < 0)
        unlink(name);
    return result;
}

/* The part of RUN_ATTRIBUTE that all files of a run share. */
static const char *run_label(struct pool *pool, const struct run *run)
{
    return hwt_pool_text(pool, "%d:%u:", run->first.pid, run->first.started);
}

/* The label decides if there is one, because a start time is too coarse to tell this run's first file from
 * the last of the run before. `origin` is nullptr if the file's RUN_ATTRIBUTE cannot be read: the file system
 * may have no attributes, or a sandbox may refuse them to the writer or to this process. */
static bool is_of_run(struct pool *pool, const struct run *run, const char *origin, int64_t written_ns)
{
    const int64_t coarseness_of_file_times = 2 * NS_PER_SECOND;
    const char *label = run_label(pool, run);
    if (!origin)
        return written_ns >= run->began_ns;

    bool has_same_label = strncmp(origin, label, strlen(label)) == 0;
    return has_same_label && written_ns >= run->began_ns - coarseness_of_file_times;
}

/* The pid to name the file after if it is to be kept, or else 0. */
static int pid_of_file_to_keep(struct pool *pool, const char *path, const struct clash_rule *rule)
{
    struct stat status;
    if (stat(path, &status) < 0 || status.st_size == 0)
        return 0;
    int64_t written_ns = (int64_t)hwt_timespec_ns(status.st_mtim);

    char origin[64] = "";
    bool has_origin = getxattr(path, RUN_ATTRIBUTE, origin, sizeof origin - 1) >= 0;
    bool of_this_run = is_of_run(pool, &rule->run, has_origin ? origin : nullptr, written_ns);

    /* A file that appeared while this process ran is kept too, since an orphan cannot see where its run
     * began. */
    bool appeared_meanwhile = written_ns > rule->run.joined_ns;
    if (!of_this_run && !appeared_meanwhile)
        return 0;

    const char *last_colon = strrchr(origin, ':');
    long writer = last_colon ? strtol(last_colon + 1, nullptr, 10) : 0;
    return writer > 0 ? (int)writer : rule->pid;
}

static int keep_if_of_this_run(struct draft *draft, const char *old, const struct clash_rule *rule)
{
    int pid = pid_of_file_to_keep(&draft->pool, old, rule);
    if (!pid)
        return 0;

    const char *name = hwt_numbered_path(&draft->pool, draft->destination, (unsigned)pid);
    return rename_to_free_name(&draft->pool, old, name);
}

/* Several programs may finish at once. Each swaps its file in, and then looks at what it got in exchange. */
static int move_old_aside(struct draft *draft, const struct clash_rule *rule)
{
    int result = rename_with(draft->name, draft->destination, NO_REPLACE);
    if (result == 0)
        return 0;

    if (result == -EEXIST)
        result = rename_with(draft->name, draft->destination, EXCHANGE);
    if (result == 0) {
        /* The old file now has the draft's name. If it should be kept and cannot be, it is swapped back. */
        result = keep_if_of_this_run(draft, draft->name, rule);
        if (result < 0)
            rename_with(draft->name, draft->destination, EXCHANGE);
        return result;
    }

    /* The file system cannot swap, so the old file is moved first. */
    result = keep_if_of_this_run(draft, draft->destination, rule);
    if (result < 0)
        return result;
    return rename_over(draft->name, draft->destination);
}

static int put_in_place(struct draft *draft, const struct clash_rule *rule)
{
    if (rule->action == NUMBER_NEW)
        return rename_to_free_name(&draft->pool, draft->name, draft->destination);
    if (rule->action == MOVE_OLD_ASIDE)
        return move_old_aside(draft, rule);
    return rename_over(draft->name, draft->destination);
}

static void label_with_origin(struct draft *draft, const struct clash_rule *rule)
{
    const char *label = run_label(&draft->pool, &rule->run);
    const char *origin = hwt_pool_text(&draft->pool, "%s%d", label, rule->pid);
    fsetxattr(draft->descriptor, RUN_ATTRIBUTE, origin, strlen(origin), 0);
}

/* Only root can give a file away, and not to an owner that its user namespace lacks. Anyone can give it to a
 * group of their own. False if not even the group could be kept. */
static bool copy_owner(const struct draft *draft, const struct stat *old)
{
    if (old->st_uid == geteuid() && old->st_gid == getegid())
        return true;
    if (fchown(draft->descriptor, old->st_uid, old->st_gid) == 0)
        return true;
    return fchown(draft->descriptor, (uid_t)-1, old->st_gid) == 0;
}

static void copy_owner_and_mode(const struct draft *draft, const struct stat *old)
{
    mode_t mode = old->st_mode & PERMISSION_BITS;

    /* Another group may do only what the old file let everyone do. */
    if (!copy_owner(draft, old)) {
        mode_t denied_to_others = ~mode & S_IRWXO;
        mode &= ~(denied_to_others << 3);
    }
    fchmod(draft->descriptor, mode);
}

/* `old` is the file that the draft will replace, or nullptr. The caller cleans up, whatever the result. */
static int publish_draft(struct draft *draft, const struct clash_rule *rule, const struct stat *old,
                         file_writer *write, const void *context)
{
    int result = open_draft(draft);
    if (result < 0)
        return result;

    if (rule->action == MOVE_OLD_ASIDE)
        label_with_origin(draft, rule);
    if (old)
        copy_owner_and_mode(draft, old);

    result = write_draft(draft, write, context);
    if (result != 0)
        return result;
    return put_in_place(draft, rule);
}

static void clean_up(struct draft *draft)
{
    if (draft->is_named)
        unlink(draft->name);
    if (draft->is_open)
        hwt_sys_close(draft->descriptor);

    pthread_sigmask(SIG_SETMASK, &draft->signals, nullptr);
    hwt_pool_free(&draft->pool);
}

int hwt_sys_write_file(const char *path, const struct clash_rule *rule, file_writer *write,
                       const void *context)
{
    if (hwt_sys_is_written_in_place(path)) {
        int descriptor = hwt_sys_open_to_write(path);
        if (descriptor < 0)
            return descriptor;
        return hwt_sys_write_descriptor(descriptor, write, context);
    }

    /* A rename would replace even a file that we may not write to. */
    struct stat old;
    bool replaces = rule->action != NUMBER_NEW && stat(path, &old) == 0;
    if (replaces && access(path, W_OK) < 0)
        return -errno;

    struct draft draft = {};
    pthread_sigmask(SIG_BLOCK, nullptr, &draft.signals);
    int result = find_destination(&draft, path);
    if (result == 0)
        result = publish_draft(&draft, rule, replaces ? &old : nullptr, write, context);

    clean_up(&draft);
    return result;
}
