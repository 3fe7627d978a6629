/* The events of each preset. It needs nothing from Linux, since the portable build uses it too. */
#include "event/presets.h"

#include "base/text.h"

const char hwt_well_known_tracepoints[] =
    "block:block_bio_complete,context_tracking:user_enter,context_tracking:user_exit,"
    "exceptions:page_fault_kernel,exceptions:page_fault_user,filemap:mm_filemap_add_to_page_cache,"
    "filemap:mm_filemap_delete_from_page_cache,filemap:mm_filemap_fault,filemap:mm_filemap_map_pages,"
    "io_uring:io_uring_complete,io_uring:io_uring_submit_req,io_uring:io_uring_submit_sqe,"
    "iomap:iomap_readpage,iomap:iomap_writepage,iommu:io_page_fault,iommu:map,iommu:unmap,"
    "ipi:ipi_entry,ipi:ipi_exit,ipi:ipi_raise,ipi:ipi_send_cpu,ipi:ipi_send_cpumask,"
    "irq:irq_handler_entry,irq:irq_handler_exit,irq:softirq_entry,irq:softirq_exit,irq:tasklet_entry,"
    "irq:tasklet_exit,irq_vectors:call_function_entry,irq_vectors:irq_work_entry,"
    "irq_vectors:local_timer_entry,irq_vectors:reschedule_entry,irq_vectors:thermal_apic_entry,"
    "irq_vectors:x86_platform_ipi_entry,kmem:kfree,kmem:kmalloc,kmem:kmalloc_node,"
    "kmem:kmem_cache_alloc,kmem:kmem_cache_alloc_node,kmem:kmem_cache_free,kmem:mm_page_alloc,"
    "kmem:mm_page_free,lock:contention_begin,lock:contention_end,maple_tree:ma_op,maple_tree:ma_read,"
    "maple_tree:ma_write,migrate:mm_migrate_pages,mmap_lock:mmap_lock_acquire_returned,"
    "mmap_lock:mmap_lock_released,mmap_lock:mmap_lock_start_locking,msr:read_msr,msr:write_msr,"
    "nmi:nmi_handler,oom:compact_retry,oom:mark_victim,oom:oom_score_adj_update,oom:wake_reaper,"
    "qdisc:qdisc_dequeue,qdisc:qdisc_enqueue,raw_syscalls:sys_enter,raw_syscalls:sys_exit,"
    "rcu:rcu_preempt_task,rcu:rcu_stall_warning,rcu:rcu_utilization,sched:sched_migrate_task,"
    "sched:sched_move_numa,sched:sched_process_exec,sched:sched_process_exit,sched:sched_process_fork,"
    "sched:sched_process_free,sched:sched_process_hang,sched:sched_process_wait,sched:sched_switch,"
    "sched:sched_wait_task,sched:sched_wakeup,signal:signal_deliver,signal:signal_generate,"
    "skb:consume_skb,skb:kfree_skb,swiotlb:swiotlb_bounced,task:task_newtask,"
    "thermal:thermal_zone_trip,tlb:tlb_flush,writeback:writeback_dirty_folio,"
    "writeback:writeback_dirty_inode,writeback:writeback_dirty_page";

static const char counters[] =
    "cycles,instructions,cache-references,cache-misses,branches,branch-misses,bus-cycles,"
    "stalled-cycles-frontend,stalled-cycles-backend,ref-cycles,cpu-clock,task-clock,page-faults,"
    "context-switches,cpu-migrations,minor-faults,major-faults,alignment-faults,emulation-faults,"
    "cgroup-switches,L1-dcache-loads,L1-icache-loads,LLC-loads,dTLB-loads,iTLB-loads,branch-loads,"
    "node-loads,L1-dcache-stores,L1-icache-stores,LLC-stores,dTLB-stores,iTLB-stores,branch-stores,"
    "node-stores,L1-dcache-prefetches,L1-icache-prefetches,LLC-prefetches,dTLB-prefetches,"
    "iTLB-prefetches,branch-prefetches,node-prefetches,L1-dcache-load-misses,L1-icache-load-misses,"
    "LLC-load-misses,dTLB-load-misses,iTLB-load-misses,branch-load-misses,node-load-misses,"
    "L1-dcache-store-misses,L1-icache-store-misses,LLC-store-misses,dTLB-store-misses,"
    "iTLB-store-misses,branch-store-misses,node-store-misses,L1-dcache-prefetch-misses,"
    "L1-icache-prefetch-misses,LLC-prefetch-misses,dTLB-prefetch-misses,iTLB-prefetch-misses,"
    "branch-prefetch-misses,node-prefetch-misses";

const struct preset hwt_presets[] = {
    {"@default",
     "CPU time, switches, migrations, faults, cycles, instructions and branches",
     {SOFTWARE_DEFAULTS ",cycles,instructions,branches,branch-misses"}},
    {"@cache",
     "level 1 and last-level cache accesses and misses",
     {"cache-references,cache-misses,L1-dcache-loads,L1-dcache-load-misses,L1-icache-load-misses,"
      "LLC-loads,LLC-load-misses,LLC-stores,LLC-store-misses"}},
    {"@tlb",
     "data and instruction TLB accesses and misses",
     {"dTLB-loads,dTLB-load-misses,dTLB-stores,dTLB-store-misses,iTLB-loads,iTLB-load-misses"}},
    {"@sched",
     "CPU time, switches, migrations, wake-ups and forks",
     {"task-clock,context-switches,cpu-migrations,sched:sched_wakeup,sched:sched_process_fork"}},
    {"@kernel", "well-known tracepoints from all over the kernel", {hwt_well_known_tracepoints}},
    {"@all", "every hardware, cache and software event, and @kernel", {counters, hwt_well_known_tracepoints}},
};

const char *hwt_preset_events(struct pool *pool, const char *name)
{
    for (const struct preset *preset = hwt_presets; preset < hwt_presets + PRESET_COUNT; preset++) {
        if (!hwt_same_word(name, preset->name))
            continue;

        if (!preset->lists[1])
            return preset->lists[0];
        return hwt_pool_text(pool, "%s,%s", preset->lists[0], preset->lists[1]);
    }
    return nullptr;
}
