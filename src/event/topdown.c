/* Finds the model of each core type, and writes its shares out as formulas over that type's events. */
#include "event/topdown.h"

#include "event/pmu.h"
#include "event/topdown_models.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct core {
    struct pool *pool;
    const struct pmu *pmu;
    const char *type_name; /* nullptr unless the CPU is hybrid */
    struct cpu_model cpu;  /* on Arm, `model` is this core's part number */
    unsigned revision;
    const struct topdown_model *model;
    uint64_t width;
};

/* The corrections are for Arm's own designs, one of which Microsoft's Cobalt is under another implementer's
 * code. */
static void identify_arm_core(struct core *core)
{
    enum { ARM = 0x41, MICROSOFT = 0x6d };
    struct numbers cpus;
    if (!core->pmu->cpus || !hwt_parse_ranges(core->pool, core->pmu->cpus, CPU_LIMIT, &cpus))
        return;

    /* The main ID register: implementer, variant, architecture, part number and revision. */
    uint64_t id = hwt_sys_arm_main_id(cpus.items[0]);
    unsigned implementer = id >> 24 & 0xff;
    if (implementer == ARM || implementer == MICROSOFT)
        core->cpu.model = id >> 4 & 0xfff;
    core->revision = (id >> 16 & 0xf0) | (id & 0x0f);
}

static bool is_among(const struct model_range *ranges, unsigned model)
{
    for (; ranges->first; ranges++)
        if (model >= ranges->first && model <= ranges->last)
            return true;
    return false;
}

static bool is_of_model(const struct core *core, const struct topdown_model *model)
{
    if ((model->vendor && model->vendor != core->cpu.vendor) ||
        (model->family && model->family != core->cpu.family))
        return false;
    if (model->models && !is_among(model->models, core->cpu.model))
        return false;
    if (model->below_revision && core->revision >= model->below_revision)
        return false;
    if (model->in_guest && !hwt_sys_is_x86_guest())
        return false;
    if (!model->alias)
        return true;

    const char *terms = hwt_pmu_file(core->pool, core->pmu->name, "events", model->alias, "");
    return terms && (!model->in_alias || strstr(terms, model->in_alias));
}

/* Sets `model` and `width`, or gives the reason why there is no model. */
static const char *find_model(struct core *core)
{
    if (core->cpu.vendor == VENDOR_ARM)
        identify_arm_core(core);

    core->model = hwt_topdown_models;
    while (core->model->levels[0] && !is_of_model(core, core->model))
        core->model++;
    if (!core->model->levels[0])
        return "this CPU does not count issue slots, or not in a way that hwtally knows; -M "
               "frontend-stall-share,backend-stall-share is the nearest";

    core->width = core->model->width;
    if (core->width || core->cpu.vendor != VENDOR_ARM)
        return nullptr;

    const char *slots = hwt_pmu_file(core->pool, core->pmu->name, "caps", "slots", "");
    if (!slots || !hwt_parse_integer(slots, &core->width) || core->width == 0)
        return "the kernel does not say how many issue slots this core has (caps/slots)";
    return nullptr;
}

/* Each core type stands apart on a hybrid CPU, so there a name starts with the type's. */
static const char *name_on(struct pool *pool, const char *core_type, const char *name)
{
    if (!core_type || !name)
        return name;
    return hwt_pool_text(pool, "%s.%s", core_type, name);
}

static const char *event_name(const struct core *core, const struct symbol_meaning *meaning)
{
    if (core->type_name && !meaning->code)
        return hwt_pool_text(core->pool, "%s/%s/", core->type_name, meaning->event);
    return name_on(core->pool, core->type_name, meaning->event);
}

/* nullptr for WIDTH. */
static const struct symbol_meaning *meaning_of(const struct core *core, const char *symbol)
{
    for (size_t i = 0; i < LENGTH(core->model->symbols); i++)
        for (const struct symbol_meaning *row = core->model->symbols[i]; row && row->symbol; row++)
            if (strcmp(row->symbol, symbol) == 0)
                return row;
    return nullptr;
}

/* Replaces each symbol of a formula with what it stands for. */
// NOLINTNEXTLINE(misc-no-recursion): only as deep as the table's own symbols nest
static const char *expand(const struct core *core, const char *formula)
{
    struct pool *pool = core->pool;
    const char *text = "";
    while (*formula) {
        size_t before = strcspn(formula, CAPITALS);
        size_t length = strspn(formula + before, CAPITALS "_");
        const struct symbol_meaning *meaning =
            meaning_of(core, hwt_pool_slice(pool, formula + before, length));

        const char *word = "";
        if (meaning && meaning->formula)
            word = hwt_pool_text(pool, "(%s)", expand(core, meaning->formula));
        else if (meaning)
            word = event_name(core, meaning);
        else if (length)
            word = hwt_pool_text(pool, "%u", (unsigned)core->width);

        text = hwt_pool_text(pool, "%s%.*s%s", text, (int)before, formula, word);
        formula += before + length;
    }
    return text;
}

/* An event that only the table knows is opened by its code, and given its name. */
static void explain_raw_events(const struct core *core, struct pool *pool, struct formula *formula)
{
    for (struct formula_input *input = formula->inputs; input < formula->inputs + formula->input_count;
         input++) {
        for (size_t i = LENGTH(core->model->symbols); i-- > 0;) {
            for (const struct symbol_meaning *row = core->model->symbols[i]; row && row->symbol; row++)
                if (row->code && strcmp(event_name(core, row), input->name) == 0)
                    input->event = hwt_pool_text(pool, "%s/config=0x%llx,name=%s/", core->pmu->name,
                                                 (unsigned long long)row->code, input->name);
        }
    }
}

static int add_level(const struct core *core, struct pool *pool, struct metric_list *list,
                     const struct share *shares, hwtally_error *error)
{
    for (const struct share *share = shares; share->name; share++) {
        bool is_useful_work = strcmp(share->name, RETIRING) == 0;
        struct metric metric =
            hwt_share_named(name_on(core->pool, core->type_name, share->name), is_useful_work);
        metric.parent = name_on(core->pool, core->type_name, share->parent);
        metric.core_type = core->type_name;
        metric.joins_previous = share != shares;
        metric.formula.text = hwt_pool_text(core->pool, "100 * (%s)", expand(core, share->formula));
        if (core->pool->failed)
            return OUT_OF_MEMORY(error);

        size_t index = list->count;
        int result = hwt_add_metric(pool, list, &metric, error);
        if (result < 0)
            return result;
        if (index < list->count)
            explain_raw_events(core, pool, &list->items[index].formula);
    }
    return 0;
}

int hwt_add_topdown_obstacle(struct pool *pool, struct metric_list *list, unsigned level,
                             const char *core_type, const char *cause, hwtally_error *error)
{
    struct metric metric = hwt_share_named(name_on(pool, core_type, hwt_topdown_names[level - 1]), false);
    metric.core_type = core_type;
    metric.obstacle = cause;
    return hwt_add_metric(pool, list, &metric, error);
}

static int add_core_type(struct core *core, struct pool *pool, struct metric_list *list, hwtally_error *error)
{
    const char *cause = find_model(core);
    if (cause)
        return hwt_add_topdown_obstacle(pool, list, list->topdown_levels, core->type_name, cause, error);

    int result = add_level(core, pool, list, core->model->levels[0], error);
    if (result < 0 || list->topdown_levels == 1)
        return result;
    if (core->model->levels[1])
        return add_level(core, pool, list, core->model->levels[1], error);
    return hwt_add_topdown_obstacle(pool, list, 2, core->type_name,
                                    "this CPU has events for level 1, but no simple ones for level 2", error);
}

int hwt_add_topdown(struct pool *pool, struct metric_list *list, hwtally_error *error)
{
    if (list->topdown_levels == 0)
        return 0;

    struct event_list machine = {};
    hwt_load_pmus(&machine);
    struct cpu_model cpu = hwt_cpu_model_of(hwt_sys_cpu_name(&machine.pool));
    size_t core_types = 0;
    for (size_t i = 0; i < machine.pmu_count; i++)
        core_types += machine.pmus[i].core;

    int result = 0;
    if (core_types == 0)
        result =
            hwt_add_topdown_obstacle(pool, list, list->topdown_levels, nullptr,
                                     "this machine has no hardware counters (no PMU), as in most VMs", error);
    for (size_t i = 0; i < machine.pmu_count && result == 0; i++) {
        const struct pmu *pmu = &machine.pmus[i];
        struct core core = {
            .pool = &machine.pool, .pmu = pmu, .type_name = core_types > 1 ? pmu->name : nullptr, .cpu = cpu};
        if (pmu->core)
            result = add_core_type(&core, pool, list, error);
    }

    hwt_pool_free_scratch(&machine.pool, pool);
    return pool->failed ? OUT_OF_MEMORY(error) : result;
}
