/* Each process, thread or cgroup that is named gets a counter set. With --per-thread or -A, so does each
 * thread or CPU. */
#include "stat_targets.h"

#include "run/options.h"
#include "sys/files.h"
#include "sys/process.h"

/* `pid` is 0 if the thread's process is not known. */
static int add_thread(const struct stat_targets *targets, int pid, int tid)
{
    char comm[32];
    hwt_sys_read_text(hwt_pool_text(targets->pool, "/proc/%d/comm", tid), comm, sizeof comm);

    hwtally_options options = {.pid = tid, .flags = HWTALLY_DESCENDANTS};
    struct worker worker = {.name = hwt_pool_text(targets->pool, "%s-%d", comm, tid), .pid = pid, .tid = tid};
    return hwt_meter_add(targets->meter, options, worker, targets->error);
}

/* A thread that has exited since it was listed is left out, but at least one must remain. */
static int add_each_thread(const struct stat_targets *targets, const hwtally_options *process)
{
    struct target target;
    struct places threads = {};
    int result = hwt_target_from_options(targets->pool, process, &target, targets->error);
    if (result == 0)
        result = hwt_target_places(targets->pool, &target, &threads, targets->error);

    size_t sets_before = targets->meter->set_count;
    for (size_t i = 0; i < threads.count && (result == 0 || result == -ESRCH); i++)
        result = add_thread(targets, process->pid, threads.items[i].pid);
    if (result != -ESRCH)
        return result;

    if (targets->meter->set_count == sets_before)
        return hwt_target_gone(&target, targets->error);
    return 0;
}

static int add_task(const struct stat_targets *targets, int id)
{
    if (targets->request->tids)
        return add_thread(targets, 0, id);

    hwtally_options process = {.scope = HWTALLY_PROCESS, .pid = id};
    if (targets->request->per_thread)
        return add_each_thread(targets, &process);
    return hwt_meter_add(targets->meter, process, (struct worker){}, targets->error);
}

int stat_list_tasks(struct stat_targets *targets)
{
    const struct stat_request *request = targets->request;
    for (const char *rest = request->pids ? request->pids : request->tids; rest;) {
        const char *field = hwt_next_field(targets->pool, &rest, ',');
        uint64_t id = 0;
        int result = hwt_parse_count(request->pids ? "-p" : "-t", field, 1, INT32_MAX, &id, targets->error);
        if (result < 0)
            return result;
        if (hwt_numbers_hold(&targets->tasks, (unsigned)id))
            continue;

        unsigned *task = POOL_APPEND(targets->pool, targets->tasks.items, targets->tasks.count);
        if (!task)
            return OUT_OF_MEMORY(targets->error);
        *task = (unsigned)id;
    }
    return 0;
}

static int add_tasks(const struct stat_targets *targets)
{
    int result = 0;
    for (size_t i = 0; i < targets->tasks.count && result == 0; i++)
        result = add_task(targets, (int)targets->tasks.items[i]);
    return result;
}

static int add_each_cpu(const struct stat_targets *targets)
{
    const struct stat_request *request = targets->request;
    hwtally_options all = {.cpus = request->cpus};
    struct target target;
    int result = hwt_target_from_options(targets->pool, &all, &target, targets->error);

    for (size_t i = 0; result == 0 && i < target.cpus.count; i++) {
        const char *cpu = hwt_pool_text(targets->pool, "%u", target.cpus.items[i]);
        hwtally_options options = {.cpus = cpu, .cgroup = request->cgroups};
        struct worker worker = {.name = hwt_pool_text(targets->pool, "CPU%s", cpu)};
        result = hwt_meter_add(targets->meter, options, worker, targets->error);
    }
    return result;
}

/* One set for all of the request's CPUs. `cgroup` may be nullptr. */
static int add_cpus(const struct stat_targets *targets, const char *cgroup)
{
    hwtally_options options = {.cpus = targets->request->cpus, .cgroup = cgroup};
    return hwt_meter_add(targets->meter, options, (struct worker){.name = cgroup}, targets->error);
}

static int add_each_cgroup(const struct stat_targets *targets)
{
    int result = 0;
    for (const char *rest = targets->request->cgroups; rest && result == 0;)
        result = add_cpus(targets, hwt_next_field(targets->pool, &rest, ','));
    return result;
}

int stat_open_targets(struct stat_targets *targets)
{
    const struct stat_request *request = targets->request;
    if (stat_has_tasks(request))
        return add_tasks(targets);
    if (request->per_cpu)
        return add_each_cpu(targets);
    if (request->cgroups)
        return add_each_cgroup(targets);
    if (request->cpus)
        return add_cpus(targets, nullptr);
    return hwt_meter_add_launched(targets->meter, &request->command, 1, targets->error);
}

bool stat_tasks_have_exited(const struct stat_targets *targets)
{
    for (size_t i = 0; i < targets->tasks.count; i++)
        if (hwt_sys_task_is_alive((int)targets->tasks.items[i]))
            return false;
    return targets->tasks.count > 0;
}

const char *stat_target_name(const struct stat_request *request, struct pool *pool)
{
    if (request->pids)
        return hwt_pool_text(pool, "process %s", request->pids);
    if (request->tids)
        return hwt_pool_text(pool, "thread %s", request->tids);
    if (request->cgroups)
        return hwt_pool_text(pool, "cgroup %s", request->cgroups);
    if (hwt_same_word(request->cpus, "all"))
        return "all CPUs";
    return hwt_pool_text(pool, "CPU %s", request->cpus);
}
