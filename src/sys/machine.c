/* Names the CPU from /proc/cpuinfo, whose labels differ between architectures, and the rest from uname. */
#include "sys/machine.h"

#include "base/text.h"
#include "sys/files.h"

#include <sys/utsname.h>

/* The value of the first "label : value" line with this label, or NULL. */
static const char *field(struct pool *pool, const char *cpuinfo, const char *label)
{
    while (cpuinfo) {
        const char *rest = hwt_next_field(pool, &cpuinfo, '\n');
        const char *line_label = hwt_next_field(pool, &rest, ':');
        if (rest && strcmp(line_label, label) == 0)
            return hwt_trimmed(pool, rest, strlen(rest));
    }
    return NULL;
}

/* Clouds give one name to several generations of a CPU, so the family and model numbers are part of ours. */
static const char *cpu_model(struct pool *pool, const char *architecture)
{
    char cpuinfo[1024];
    hwt_sys_read_text("/proc/cpuinfo", cpuinfo, sizeof cpuinfo);

    /* x86 has these. */
    const char *name = field(pool, cpuinfo, "model name");
    const char *family = field(pool, cpuinfo, "cpu family");
    const char *model = field(pool, cpuinfo, "model");
    if (name && family && model)
        return hwt_pool_text(pool, "%s (family %s, model %s)", name, family, model);

    /* Arm has these. */
    const char *implementer = field(pool, cpuinfo, "CPU implementer");
    const char *part = field(pool, cpuinfo, "CPU part");
    if (implementer && part)
        return hwt_pool_text(pool, "%s (implementer %s, part %s)", architecture, implementer, part);

    if (!name)
        name = field(pool, cpuinfo, "cpu");
    if (!name)
        name = hwt_pool_copy(pool, architecture);
    return name;
}

struct machine hwt_sys_machine(struct pool *pool)
{
    struct utsname names = {0};
    uname(&names);

    return (struct machine){
        .cpu = cpu_model(pool, names.machine),
        .kernel = hwt_pool_copy(pool, names.release),
        .host = hwt_pool_copy(pool, names.nodename),
    };
}
