/* Names the CPU from /proc/cpuinfo, whose labels differ between architectures, and reads such names back. */
#include "sys/cpu_model.h"

#include "base/text.h"
#include "sys/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define FAMILY_LABEL " (family "
#define MODEL_LABEL ", model "
#define IMPLEMENTER_LABEL " (implementer "

/* The value of the first "label : value" line with this label, or nullptr. */
static const char *field(struct pool *pool, const char *cpuinfo, const char *label)
{
    while (cpuinfo) {
        const char *rest = hwt_next_field(pool, &cpuinfo, '\n');
        const char *line_label = hwt_next_field(pool, &rest, ':');
        if (rest && strcmp(line_label, label) == 0)
            return hwt_trimmed(pool, rest, strlen(rest));
    }
    return nullptr;
}

/* Clouds give one name to several generations of a CPU, so the family and model numbers are part of ours. */
const char *hwt_sys_cpu_name(struct pool *pool)
{
    char cpuinfo[1024];
    hwt_sys_read_text("/proc/cpuinfo", cpuinfo, sizeof cpuinfo);

    /* x86 has these. */
    const char *name = field(pool, cpuinfo, "model name");
    const char *family = field(pool, cpuinfo, "cpu family");
    const char *model = field(pool, cpuinfo, "model");
    if (name && family && model)
        return hwt_pool_text(pool, "%s" FAMILY_LABEL "%s" MODEL_LABEL "%s)", name, family, model);

    /* Arm has these. */
    struct utsname names = {};
    uname(&names);
    const char *implementer = field(pool, cpuinfo, "CPU implementer");
    const char *part = field(pool, cpuinfo, "CPU part");
    if (implementer && part)
        return hwt_pool_text(pool, "%s" IMPLEMENTER_LABEL "%s, part %s)", names.machine, implementer, part);

    if (!name)
        name = field(pool, cpuinfo, "cpu");
    if (!name)
        name = hwt_pool_copy(pool, names.machine);
    return name;
}

static unsigned number_after(const char *name, const char *label)
{
    const char *found = strstr(name, label);
    return found ? (unsigned)strtoul(found + strlen(label), nullptr, 10) : 0;
}

struct cpu_model hwt_cpu_model_of(const char *name)
{
    enum { INTEL_FAMILY = 6 };
    struct cpu_model cpu = {.family = number_after(name, FAMILY_LABEL),
                            .model = number_after(name, MODEL_LABEL)};

    /* A hypervisor may give the CPU any name, but it keeps the family. */
    if (strstr(name, IMPLEMENTER_LABEL))
        cpu.vendor = VENDOR_ARM;
    else if (strstr(name, "AMD") || cpu.family >= FIRST_ZEN_FAMILY)
        cpu.vendor = VENDOR_AMD;
    else if (strstr(name, "Intel") || cpu.family == INTEL_FAMILY)
        cpu.vendor = VENDOR_INTEL;
    return cpu;
}

bool hwt_sys_is_x86_guest(void)
{
    char cpuinfo[2048];
    hwt_sys_read_text("/proc/cpuinfo", cpuinfo, sizeof cpuinfo);
    return strstr(cpuinfo, " hypervisor") != nullptr;
}

uint64_t hwt_sys_arm_main_id(unsigned cpu)
{
    char path[96];
    char text[32];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1", cpu);
    hwt_sys_read_text(path, text, sizeof text);

    uint64_t id = 0;
    return hwt_parse_integer(text, &id) ? id : 0;
}
