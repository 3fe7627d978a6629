/* The shapes of real machines: their counters, and what Linux shows of them in sysfs and /proc/cpuinfo. */
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BIT(number) (UINT64_C(1) << (number))

/* Arm's common events, by number. A core has an alias for each one that it counts. */
static const char *const arm_events[64] = {[0x01] = "l1i_cache_refill",
                                           [0x02] = "l1i_tlb_refill",
                                           [0x03] = "l1d_cache_refill",
                                           [0x04] = "l1d_cache",
                                           [0x05] = "l1d_tlb_refill",
                                           [0x08] = "inst_retired",
                                           [0x0c] = "pc_write_retired",
                                           [0x10] = "br_mis_pred",
                                           [0x11] = "cpu_cycles",
                                           [0x12] = "br_pred",
                                           [0x14] = "l1i_cache",
                                           [0x1d] = "bus_cycles",
                                           [0x21] = "br_retired",
                                           [0x23] = "stall_frontend",
                                           [0x24] = "stall_backend",
                                           [0x25] = "l1d_tlb",
                                           [0x26] = "l1i_tlb",
                                           [0x2a] = "l3d_cache_refill",
                                           [0x36] = "ll_cache_rd",
                                           [0x37] = "ll_cache_miss_rd",
                                           [0x3a] = "op_retired",
                                           [0x3b] = "op_spec",
                                           [0x3d] = "stall_slot_backend",
                                           [0x3e] = "stall_slot_frontend",
                                           [0x3f] = "stall_slot"};

#define CORTEX_A72_EVENTS (0x3e | BIT(0x08) | BIT(0x10) | BIT(0x11) | BIT(0x12) | BIT(0x14) | BIT(0x1d))
#define CORTEX_A53_EVENTS (CORTEX_A72_EVENTS | BIT(0x0c))
#define NEOVERSE_N1_EVENTS (CORTEX_A72_EVENTS | BIT(0x21) | 0xf * BIT(0x23) | BIT(0x2a) | 3 * BIT(0x36))
#define NEOVERSE_V1_EVENTS (NEOVERSE_N1_EVENTS | 3 * BIT(0x3a) | 7 * BIT(0x3d))

struct fake_pmu *fake_add_pmu(struct fake_pmu pmu)
{
    char type[16];
    snprintf(type, sizeof type, "%u", pmu.type);
    fake_pmu_file(pmu.name, "type", type);

    pmu.rate = 1;
    fake.pmus[fake.pmu_count] = pmu;
    return &fake.pmus[fake.pmu_count++];
}

void fake_set_rate(int core, uint64_t code, double per_ns)
{
    struct fake_rate *rate = fake.pmus[core].rates;
    while (rate->code && rate->code != code)
        rate++;
    *rate = (struct fake_rate){code, per_ns};
}

static void boot_without_pmu(void)
{
    memset(fake.pmus, 0, sizeof fake.pmus);
    fake.pmu_count = 0;
    fake.cpu = 0;
    fake.release = 612;

    fake_new_files();
    fake_file("/sys/devices/system/cpu/online", "0");
    fake_file("/proc/cpuinfo", "cpu : made up");
    fake_pmu_file("software", "type", "1");
    fake_pmu_file("tracepoint", "type", "2");
}

void fake_boot(unsigned counters)
{
    boot_without_pmu();
    if (counters)
        fake_add_pmu((struct fake_pmu){.name = "cpu", .type = PERF_TYPE_RAW, .counters = counters});
}

static void add_alias(const char *pmu, const char *name, const char *text)
{
    char path[64];
    snprintf(path, sizeof path, "events/%s", name);
    fake_pmu_file(pmu, path, text);
}

static void describe_x86(const char *vendor, const char *name, unsigned family, unsigned model, bool is_guest)
{
    char text[512];
    snprintf(text, sizeof text,
             "processor\t: 0\nvendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\nmodel name\t: %s\n"
             "flags\t\t: fpu vme sse2%s lahf_lm",
             vendor, family, model, name, is_guest ? " hypervisor" : "");
    fake_file("/proc/cpuinfo", text);
}

static void add_x86_pmu(struct fake_pmu pmu)
{
    static const char *const metrics[] = {"topdown-retiring",  "topdown-bad-spec",  "topdown-fe-bound",
                                          "topdown-be-bound",  "topdown-heavy-ops", "topdown-br-mispredict",
                                          "topdown-fetch-lat", "topdown-mem-bound"};
    fake_add_pmu(pmu);
    fake_pmu_file(pmu.name, "format/event", pmu.driver == DRIVER_AMD ? "config:0-7,32-35" : "config:0-7");
    fake_pmu_file(pmu.name, "format/umask", "config:8-15");
    fake_pmu_file(pmu.name, "format/cmask", "config:24-31");

    if (pmu.topdown_metrics)
        add_alias(pmu.name, "slots", "event=0x00,umask=0x4");
    for (unsigned i = 0; i < pmu.topdown_metrics; i++) {
        char terms[32];
        snprintf(terms, sizeof terms, "event=0x00,umask=0x%x", 0x80 + i);
        add_alias(pmu.name, metrics[i], terms);
    }
}

static void boot_intel(unsigned model, bool is_guest, struct fake_pmu pmu)
{
    pmu.name = "cpu";
    pmu.type = PERF_TYPE_RAW;
    pmu.driver = DRIVER_INTEL;
    add_x86_pmu(pmu);
    describe_x86("GenuineIntel", "Intel(R) Xeon(R) Processor", 6, model, is_guest);
}

/* With SMT a thread has half of the general counters, and two of the aliases count for the whole core. */
static void boot_skylake(bool smt)
{
    boot_intel(0x55, false, (struct fake_pmu){.counters = smt ? 4 : 8, .has_watchdog = true});
    fake_pmu_file("cpu", "format/any", "config:21");

    add_alias("cpu", "topdown-total-slots", smt ? "event=0x3c,umask=0x0,any=1" : "event=0x3c,umask=0x0");
    add_alias("cpu", "topdown-total-slots.scale", smt ? "2" : "4");
    add_alias("cpu", "topdown-slots-issued", "event=0xe,umask=0x1");
    add_alias("cpu", "topdown-slots-retired", "event=0xc2,umask=0x2");
    add_alias("cpu", "topdown-fetch-bubbles", "event=0x9c,umask=0x1");
    add_alias("cpu", "topdown-recovery-bubbles",
              smt ? "event=0xd,umask=0x1,cmask=1,any=1" : "event=0xd,umask=0x1,cmask=1");
    add_alias("cpu", "topdown-recovery-bubbles.scale", smt ? "2" : "4");
}

static void place_on_two_cpus(void)
{
    fake_file("/sys/devices/system/cpu/online", "0-1");
    fake_pmu_file(fake.pmus[BIG_CORE].name, "cpus", "0");
    fake_pmu_file(fake.pmus[SMALL_CORE].name, "cpus", "1");
}

static void boot_alder_lake(void)
{
    struct fake_pmu core = {"cpu_core", PERF_TYPE_RAW, DRIVER_INTEL, .counters = 8, .topdown_metrics = 8};
    struct fake_pmu atom = {"cpu_atom", 10, DRIVER_INTEL, .counters = 6};
    core.has_watchdog = true;
    atom.has_watchdog = true;
    add_x86_pmu(core);
    add_x86_pmu(atom);
    place_on_two_cpus();

    add_alias("cpu_atom", "topdown-retiring", "event=0xc2,umask=0x0");
    add_alias("cpu_atom", "topdown-bad-spec", "event=0x73,umask=0x0");
    add_alias("cpu_atom", "topdown-fe-bound", "event=0x71,umask=0x0");
    add_alias("cpu_atom", "topdown-be-bound", "event=0x74,umask=0x0");
    describe_x86("GenuineIntel", "12th Gen Intel(R) Core(TM) i7-12700", 6, 0x97, false);
}

static void boot_zen(unsigned family, unsigned model)
{
    add_x86_pmu((struct fake_pmu){"cpu", PERF_TYPE_RAW, DRIVER_AMD, .counters = 6, .has_watchdog = true});
    describe_x86("AuthenticAMD", "AMD EPYC", family, model, false);
}

/* `slots` is the PMU's width, or 0 before PMUv3.4. Every core is Arm's own, at revision r0p0. */
static void add_arm_pmu(const char *name, unsigned part, uint64_t events, unsigned slots)
{
    char path[96];
    char text[128];
    unsigned cpu = (unsigned)fake.pmu_count;
    fake_add_pmu((struct fake_pmu){name, 8 + cpu, DRIVER_ARM, .counters = 6, .common_events = events});
    fake_pmu_file(name, "cpus", "0");
    fake_pmu_file(name, "format/event", "config:0-15");
    snprintf(text, sizeof text, "0x%08x", slots);
    fake_pmu_file(name, "caps/slots", text);

    for (unsigned number = 0; number < 64; number++) {
        snprintf(text, sizeof text, "event=0x%04x", number);
        if (events & BIT(number))
            add_alias(name, arm_events[number], text);
    }

    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1", cpu);
    snprintf(text, sizeof text, "0x00000000410f%03x0", part);
    fake_file(path, text);

    snprintf(text, sizeof text, "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0x%03x", part);
    if (cpu == 0)
        fake_file("/proc/cpuinfo", text);
}

void fake_boot_as(enum shape shape)
{
    boot_without_pmu();
    switch (shape) {
    case SKYLAKE:
    case SKYLAKE_WITHOUT_SMT:
        boot_skylake(shape == SKYLAKE);
        break;
    case ICE_LAKE:
        boot_intel(0x6a, false, (struct fake_pmu){.counters = 8, .topdown_metrics = 4, .has_watchdog = true});
        break;
    case SAPPHIRE_RAPIDS:
        boot_intel(0x8f, false, (struct fake_pmu){.counters = 8, .topdown_metrics = 8, .has_watchdog = true});
        break;
    case SAPPHIRE_RAPIDS_VM:
        boot_intel(0x8f, true, (struct fake_pmu){.counters = 8});
        break;
    case ALDER_LAKE:
        boot_alder_lake();
        break;

    case ZEN_3:
        boot_zen(0x19, 0x01);
        break;
    case ZEN_4:
        boot_zen(0x19, 0x11);
        break;
    case ZEN_5:
        boot_zen(0x1a, 0x02);
        break;

    case NEOVERSE_N1:
        add_arm_pmu("armv8_pmuv3_0", 0xd0c, NEOVERSE_N1_EVENTS, 0);
        break;
    case NEOVERSE_V1:
        add_arm_pmu("armv8_pmuv3_0", 0xd40, NEOVERSE_V1_EVENTS, 8);
        break;
    case NEOVERSE_N2:
        add_arm_pmu("armv8_pmuv3_0", 0xd49, NEOVERSE_V1_EVENTS, 0);
        break;
    case NEOVERSE_V3:
        add_arm_pmu("armv8_pmuv3_0", 0xd84, NEOVERSE_V1_EVENTS, 10);
        break;
    case BIG_LITTLE:
        add_arm_pmu("armv8_cortex_a72", 0xd08, CORTEX_A72_EVENTS, 0);
        add_arm_pmu("armv8_cortex_a53", 0xd03, CORTEX_A53_EVENTS, 0);
        place_on_two_cpus();
        break;
    case SHAPES:
        abort();
    }
}
