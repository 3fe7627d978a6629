/* Turns the options of hwtally_open_with into a target, and a target into threads or CPUs. */
#include "plan/target.h"

#include "event/pmu.h"
#include "sys/files.h"
#include "sys/process.h"

#include <stdlib.h>

static int choose_cpus(struct pool *pool, const char *wanted, struct numbers *cpus, hwtally_error *error)
{
    char text[4096];
    struct numbers online;
    if (hwt_sys_read_text("/sys/devices/system/cpu/online", text, sizeof text) < 0 ||
        !hwt_parse_ranges(pool, text, CPU_LIMIT, &online))
        return FAIL(error, ENODEV, "cannot tell which CPUs are online; is sysfs mounted?");

    *cpus = online;
    if (!wanted || hwt_same_word(wanted, "all"))
        return 0;

    if (!hwt_parse_ranges(pool, wanted, CPU_LIMIT, cpus))
        return FAIL(error, EINVAL, "'%.100s' is not a list of CPUs such as 0-3,8", wanted);
    for (size_t i = 0; i < cpus->count; i++)
        if (!hwt_numbers_hold(&online, cpus->items[i]))
            return FAIL(error, ENODEV, "CPU %u is not online; these are: %.200s", cpus->items[i], text);
    return 0;
}

static int open_cgroup(struct pool *pool, const char *name, struct target *target, hwtally_error *error)
{
    const char *mount = hwt_sys_find_mount(pool, "cgroup", "perf_event");
    if (!mount)
        mount = hwt_sys_find_mount(pool, "cgroup2", nullptr);
    if (!mount)
        return FAIL(error, ENOENT, "no cgroup file system with the perf_event controller is mounted");

    const char *path = name;
    if (strncmp(name, mount, strlen(mount)) != 0)
        path = hwt_pool_text(pool, "%s/%s", mount, name);

    int descriptor = hwt_sys_open_directory(path);
    if (descriptor < 0)
        return FAIL(error, -descriptor, "cannot open the cgroup %.300s: %s", path, strerror(-descriptor));

    target->is_cgroup = true;
    target->cgroup = descriptor;
    return 0;
}

static int check_options(const hwtally_options *options, hwtally_error *error)
{
    uint32_t both = HWTALLY_DESCENDANTS | HWTALLY_NO_DESCENDANTS;
    if (options->scope != HWTALLY_THREAD && options->scope != HWTALLY_PROCESS)
        return FAIL(error, EINVAL, "the scope is %d; use HWTALLY_THREAD or HWTALLY_PROCESS", options->scope);
    if (options->flags & ~(both | HWTALLY_START_AT_EXEC | HWTALLY_REQUIRE_ALL) ||
        (options->flags & both) == both)
        return FAIL(error, EINVAL, "the flags 0x%x are unknown or contradict each other", options->flags);

    if (options->pid < 0)
        return FAIL(error, EINVAL, "the pid is negative; to count every process, set `cpus` to \"all\"");
    if ((options->cpus || options->cgroup) && (options->pid || (options->flags & HWTALLY_START_AT_EXEC)))
        return FAIL(error, EINVAL, "CPUs and cgroups cannot be combined with a pid or with starting at exec");
    return 0;
}

static int target_cpus(struct pool *pool, const hwtally_options *options, struct target *target,
                       hwtally_error *error)
{
    int result = choose_cpus(pool, options->cpus, &target->cpus, error);
    if (result < 0 || !options->cgroup)
        return result;
    return open_cgroup(pool, options->cgroup, target, error);
}

static void target_tasks(const hwtally_options *options, struct target *target)
{
    bool process = options->scope == HWTALLY_PROCESS;
    bool own = !options->pid || options->pid == (process ? hwt_sys_process_id() : hwt_sys_thread_id());
    target->pid = own ? 0 : options->pid;
    target->starts_at_exec = options->flags & HWTALLY_START_AT_EXEC;

    if (own && target->starts_at_exec) {
        target->kind = TARGET_LAUNCHED;
        target->follows_children = true;
    } else if (process) {
        target->kind = own ? TARGET_OWN_PROCESS : TARGET_PROCESS;
        target->follows_children = !(options->flags & HWTALLY_NO_DESCENDANTS);
    } else {
        target->kind = own ? TARGET_OWN_THREAD : TARGET_THREAD;
        target->follows_children = options->flags & HWTALLY_DESCENDANTS;
    }
    target->follows_threads = process || target->follows_children;
}

int hwt_target_from_options(struct pool *pool, const hwtally_options *options, struct target *target,
                            hwtally_error *error)
{
    *target = (struct target){.kind = TARGET_CPUS, .cgroup = -1};
    int result = check_options(options, error);
    if (result < 0)
        return result;

    if (options->cpus || options->cgroup)
        return target_cpus(pool, options, target, error);
    target_tasks(options, target);
    return 0;
}

void hwt_target_release(struct target *target)
{
    if (target->cgroup >= 0)
        hwt_sys_close(target->cgroup);
    target->cgroup = -1;
}

int hwt_target_gone(const struct target *target, hwtally_error *error)
{
    return FAIL(error, ESRCH, "there is no %s with the id %d",
                target->kind == TARGET_THREAD ? "thread" : "process", target->pid);
}

static void add_place(struct pool *pool, struct places *places, struct place place)
{
    struct place *added = POOL_APPEND(pool, places->items, places->count);
    if (added)
        *added = place;
}

static int by_pid(const void *one, const void *other)
{
    return ((const struct place *)one)->pid - ((const struct place *)other)->pid;
}

static void add_threads(struct pool *pool, const struct target *target, struct places *places)
{
    const char *directory = "/proc/self/task";
    if (target->pid)
        directory = hwt_pool_text(pool, "/proc/%d/task", target->pid);

    struct names threads;
    hwt_sys_list_directory(pool, directory, &threads);

    for (size_t i = 0; i < threads.count; i++)
        add_place(pool, places, (struct place){.pid = (int)strtol(threads.items[i], nullptr, 10), .cpu = -1});
    if (places->count)
        qsort(places->items, places->count, sizeof *places->items, by_pid);

    /* A /proc of another pid namespace gives numbers that are not ours, so our own thread must be listed. */
    struct place own = {.pid = hwt_sys_thread_id()};
    if (places->count && (target->pid || bsearch(&own, places->items, places->count, sizeof own, by_pid)))
        return;

    *places = (struct places){.incomplete = threads.count != 1};
    add_place(pool, places, (struct place){.pid = target->pid, .cpu = -1});
}

int hwt_target_places(struct pool *pool, const struct target *target, struct places *places,
                      hwtally_error *error)
{
    *places = (struct places){};
    if (target->kind == TARGET_OWN_PROCESS || target->kind == TARGET_PROCESS)
        add_threads(pool, target, places);
    else if (target->kind == TARGET_LAUNCHED)
        add_place(pool, places, (struct place){.pid = target->starter, .cpu = -1});
    else if (target->kind != TARGET_CPUS)
        add_place(pool, places, (struct place){.pid = target->pid, .cpu = -1});

    for (size_t i = 0; i < target->cpus.count; i++)
        add_place(pool, places,
                  (struct place){target->cgroup, (int)target->cpus.items[i], target->cgroup >= 0});

    if (pool->failed)
        return OUT_OF_MEMORY(error);
    return 0;
}

bool hwt_places_grew(const struct places *before, const struct places *now)
{
    for (size_t i = 0; i < now->count; i++)
        if (!bsearch(&now->items[i], before->items, before->count, sizeof *before->items, by_pid))
            return true;
    return false;
}
