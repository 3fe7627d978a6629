/* hwtally stat: from -p, -t, -a, -C and -G to counter sets. */
#include "stat.h"

#include "sys/files.h"

static int add_thread(struct stat_request *request, struct pool *pool, int pid, int tid, hwtally_error *error)
{
    char name[32];
    hwt_sys_read_text(hwt_pool_text(pool, "/proc/%d/comm", tid), name, sizeof name);
    return hwt_meter_add(&request->meter, (hwtally_options){.pid = tid, .flags = HWTALLY_DESCENDANTS},
                         (struct worker){hwt_pool_text(pool, "%s-%d", name, tid), pid, tid}, error);
}

static int add_process(struct stat_request *request, struct pool *pool, int pid, hwtally_error *error)
{
    hwtally_options options = {.scope = HWTALLY_PROCESS, .pid = pid};
    if (!request->per_thread)
        return hwt_meter_add(&request->meter, options, (struct worker){0}, error);
    struct target target;
    struct places threads = {0};
    int result = hwt_target_from_options(pool, &options, &target, error);
    if (result == 0)
        result = hwt_target_places(pool, &target, &threads, error);
    size_t before = request->meter.count;
    for (size_t i = 0; i < threads.count && (result == 0 || result == -ESRCH); i++)
        result = add_thread(request, pool, pid, threads.items[i].pid, error);
    if (result != -ESRCH)
        return result;
    return request->meter.count > before ? 0 : hwt_target_gone(&target, error);
}

static int add_tasks(struct stat_request *request, struct pool *pool, hwtally_error *error)
{
    int result = 0;
    for (const char *rest = request->pids ? request->pids : request->tids; rest && result == 0;) {
        uint64_t id = 0;
        result = hwt_parse_count(request->pids ? "-p" : "-t", hwt_next_field(pool, &rest, ','), 1, INT32_MAX,
                                 &id, error);
        if (result < 0 || hwt_numbers_hold(&request->tasks, (unsigned)id))
            continue;
        unsigned *task = POOL_APPEND(pool, request->tasks.items, request->tasks.count);
        if (!task)
            return OUT_OF_MEMORY(error);
        *task = (unsigned)id;
        result = request->pids ? add_process(request, pool, (int)id, error)
                               : add_thread(request, pool, 0, (int)id, error);
    }
    return result;
}

static int add_each_cpu(struct stat_request *request, struct pool *pool, hwtally_error *error)
{
    struct target target;
    int result = hwt_target_from_options(pool, &(hwtally_options){.cpus = request->cpus}, &target, error);
    for (size_t i = 0; i < target.cpus.count && result == 0; i++) {
        const char *cpu = hwt_pool_text(pool, "%u", target.cpus.items[i]);
        result = hwt_meter_add(&request->meter, (hwtally_options){.cpus = cpu, .cgroup = request->cgroups},
                               (struct worker){.name = hwt_pool_text(pool, "CPU%s", cpu)}, error);
    }
    return result;
}

static int add_cpus_and_cgroups(struct stat_request *request, struct pool *pool, hwtally_error *error)
{
    const char *rest = request->cgroups;
    int result = 0;
    do {
        const char *cgroup = rest ? hwt_next_field(pool, &rest, ',') : NULL;
        result = hwt_meter_add(&request->meter, (hwtally_options){.cpus = request->cpus, .cgroup = cgroup},
                               (struct worker){.name = cgroup}, error);
    } while (rest && result == 0);
    return result;
}

int stat_open_targets(struct stat_request *request, struct pool *pool, hwtally_error *error)
{
    if (request->pids || request->tids)
        return add_tasks(request, pool, error);
    if (request->per_cpu)
        return add_each_cpu(request, pool, error);
    return stat_has_target(request) ? add_cpus_and_cgroups(request, pool, error)
                                    : hwt_meter_add_launched(&request->meter, &request->command, 1, error);
}

const char *stat_target_name(const struct stat_request *request, struct pool *pool)
{
    if (request->pids || request->tids)
        return request->pids ? hwt_pool_text(pool, "process %s", request->pids)
                             : hwt_pool_text(pool, "thread %s", request->tids);
    if (request->cgroups)
        return hwt_pool_text(pool, "cgroup %s", request->cgroups);
    return hwt_same_word(request->cpus, "all") ? "all CPUs" : hwt_pool_text(pool, "CPU %s", request->cpus);
}
