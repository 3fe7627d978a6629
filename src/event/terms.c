/* Events of the PMUs in sysfs: PMU/TERM=VALUE,ALIAS/, and an alias on its own. */
#include "event/builtin.h"
#include "event/name_source.h"
#include "event/pmu.h"

/* An event's encoding for one PMU, while its terms are being applied. */
struct draft {
    const struct request *request;
    struct pool *pool;
    const char *users_terms; /* as they were typed; they override an alias's terms */
    struct event *event;
    struct encoding encoding;
};

enum { CONFIG_WIDTH = 64 };

static const char *const config_fields[] = {"config", "config1", "config2"};

/* The name as the PMU spells it, or nullptr. */
static const char *find_name(struct pool *pool, const struct pmu *pmu, const char *folder, const char *name)
{
    if (!hwt_made_of(name, NAME_CHARACTERS))
        return nullptr;

    struct pool scratch = {};
    struct names names = hwt_pmu_names(&scratch, pmu, folder);
    int index = hwt_word_index(name, names.items, names.count);
    const char *found = nullptr;
    if (index >= 0)
        found = hwt_pool_copy(pool, names.items[index]);

    hwt_pool_free_scratch(&scratch, pool);
    return found;
}

static int reject_term(const struct draft *draft, const char *term)
{
    static const char *const folders[] = {"events", "format"};
    struct nearest nearest = {.word = term};

    hwt_nearest_offer(&nearest, "config");
    for (size_t i = 0; i < LENGTH(folders); i++) {
        struct names names = hwt_pmu_names(draft->pool, draft->encoding.pmu, folders[i]);
        for (size_t j = 0; j < names.count; j++)
            hwt_nearest_offer(&nearest, names.items[j]);
    }

    return FAIL(draft->request->error, ENOENT, "the PMU %s has no event or term '%.100s'; did you mean '%s'?",
                draft->encoding.pmu->name, term, nearest.best);
}

/* A format such as "config:0-7,32-35" names the bits that take the value, lowest first. */
static int scatter_bits(struct draft *draft, const char *term, const char *format, uint64_t value)
{
    const char *ranges = format;
    const char *field_name = hwt_next_field(draft->pool, &ranges, ':');
    int field = hwt_word_index(field_name, config_fields, LENGTH(config_fields));

    struct numbers bits;
    if (field < 0 || !ranges || !hwt_parse_ranges(draft->pool, ranges, CONFIG_WIDTH, &bits))
        return FAIL(draft->request->error, ENOTSUP, "the term '%.100s' has a format that hwtally cannot use",
                    term);
    if (bits.count < CONFIG_WIDTH && value >> bits.count)
        return FAIL(draft->request->error, ERANGE,
                    "in '%.200s', the value of '%.100s' needs more than its %zu bits", draft->request->text,
                    term, bits.count);

    uint64_t *config = &draft->encoding.config[field];
    for (size_t i = 0; i < bits.count; i++) {
        uint64_t mask = UINT64_C(1) << bits.items[i];
        if ((value >> i) & 1)
            *config |= mask;
        else
            *config &= ~mask;
    }
    return 0;
}

/* The term's format from sysfs, or nullptr. Every PMU also takes config, config1 and config2 whole. */
static const char *find_format(struct pool *pool, const struct pmu *pmu, const char *term)
{
    const char *spelling = find_name(pool, pmu, "format", term);
    if (spelling) {
        const char *format = hwt_pmu_file(pool, pmu->name, "format", spelling, "");
        if (format)
            return format;
    }

    if (hwt_word_index(term, config_fields, LENGTH(config_fields)) >= 0)
        return hwt_pool_text(pool, "%s:0-63", term);
    return nullptr;
}

/* Sets a field from TERM=VALUE, or from a bare TERM, which means 1. */
static int apply_field(struct draft *draft, const char *term, const char *value_text)
{
    static const char *const sampling_only[] = {"period", "freq", "percore", "metric-id"};
    if (hwt_word_index(term, sampling_only, LENGTH(sampling_only)) >= 0)
        return 0;

    const char *format = find_format(draft->pool, draft->encoding.pmu, term);
    if (!format)
        return reject_term(draft, term);

    uint64_t value = 1;
    if (value_text && !hwt_parse_integer(value_text, &value))
        return FAIL(draft->request->error, EINVAL, "in '%.200s', the value of '%.100s' is not a number",
                    draft->request->text, term);
    return scatter_bits(draft, term, format, value);
}

/* Splits the next "TERM[=VALUE]" off a list. `*value` is nullptr for a bare term. */
static const char *next_term(struct pool *pool, const char **terms, const char **value)
{
    *value = hwt_next_field(pool, terms, ',');
    const char *term = hwt_next_field(pool, value, '=');
    if (*value)
        *value = hwt_trimmed(pool, *value, strlen(*value));
    return term;
}

static bool user_gave(const struct draft *draft, const char *wanted)
{
    const char *value = nullptr;
    for (const char *terms = draft->users_terms; terms;)
        if (hwt_same_word(next_term(draft->pool, &terms, &value), wanted))
            return true;
    return false;
}

/* Applies ALIAS.scale, ALIAS.unit and ALIAS.snapshot. */
static int apply_alias_attributes(struct draft *draft, const char *alias)
{
    const struct pmu *pmu = draft->encoding.pmu;
    const char *scale = hwt_pmu_file(draft->pool, pmu->name, "events", alias, ".scale");
    const char *unit = hwt_pmu_file(draft->pool, pmu->name, "events", alias, ".unit");

    if (scale && !hwt_parse_real(scale, &draft->event->scale))
        return FAIL(draft->request->error, EINVAL, "sysfs gives '%.40s' as the scale of '%.100s'", scale,
                    alias);
    if (unit && *unit)
        draft->event->unit = unit;
    if (hwt_pmu_file(draft->pool, pmu->name, "events", alias, ".snapshot"))
        draft->event->obstacle = OBSTACLE_GAUGE;
    return 0;
}

static int apply_alias(struct draft *draft, const char *alias)
{
    const char *terms = hwt_pmu_file(draft->pool, draft->encoding.pmu->name, "events", alias, "");
    if (!terms)
        return FAIL(draft->request->error, EIO, "sysfs lists the event '%.100s' but will not show it", alias);

    while (terms) {
        const char *value = nullptr;
        const char *term = next_term(draft->pool, &terms, &value);
        if (user_gave(draft, term))
            continue;

        if (value && strcmp(value, "?") == 0)
            return FAIL(draft->request->error, EINVAL, "'%.200s' needs a value for '%.100s' among its terms",
                        draft->request->text, term);
        int result = apply_field(draft, term, value);
        if (result < 0)
            return result;
    }

    return apply_alias_attributes(draft, alias);
}

/* A term with no value is, in this order, an alias, a generic event, a raw code, or a field to set to 1. */
static int apply_bare_term(struct draft *draft, const char *term)
{
    const struct pmu *pmu = draft->encoding.pmu;
    const char *alias = find_name(draft->pool, pmu, "events", term);
    if (alias)
        return apply_alias(draft, alias);

    struct builtin builtin;
    if (pmu->core && hwt_find_builtin(term, &builtin) &&
        (builtin.kind == KIND_HARDWARE || builtin.kind == KIND_CACHE)) {
        draft->encoding.type = builtin.type;
        draft->encoding.config[0] = builtin.config;
        return 0;
    }

    if (*term == 'r') {
        const char *number = hwt_pool_text(draft->pool, "0x%s", term + 1);
        if (hwt_parse_integer(number, &draft->encoding.config[0]))
            return 0;
    }

    return apply_field(draft, term, nullptr);
}

static int apply_term(struct draft *draft, const char *term, const char *value)
{
    if (!value)
        return apply_bare_term(draft, term);

    if (*value && hwt_same_word(term, "name")) {
        draft->event->name = value;
        return 0;
    }
    return apply_field(draft, term, value);
}

/* Encodes the terms for one PMU, as a part of `*event`. If that is still nullptr, the event is added first. A
 * PMU that has no CPU online adds nothing. */
static int add_part_for_pmu(const struct request *request, struct event **event, const struct pmu *pmu,
                            const char *terms)
{
    if (pmu->is_offline)
        return 0;
    if (!*event) {
        int result = hwt_add_event(request, KIND_PMU, event);
        if (result < 0)
            return result;
    }

    struct draft draft = {.request = request,
                          .pool = &request->list->pool,
                          .users_terms = terms,
                          .event = *event,
                          .encoding = {.type = pmu->type, .pmu = pmu}};
    for (const char *rest = *terms ? terms : nullptr; rest;) {
        const char *value = nullptr;
        const char *term = next_term(draft.pool, &rest, &value);
        int result = apply_term(&draft, term, value);
        if (result < 0)
            return result;
    }

    draft.event->description = pmu->whole_machine ? "counts for the whole machine, whatever the scope" : "";
    return hwt_add_part(request, draft.event, draft.encoding);
}

/* "imc" and "uncore_imc" both cover uncore_imc_0, uncore_imc_1 and so on. */
static bool covers(const char *name, const struct pmu *pmu)
{
    const char *unprefixed = hwt_after(pmu->name, "uncore_");
    const char *rest = hwt_after(pmu->name, name);
    if (!rest && unprefixed)
        rest = hwt_after(unprefixed, name);
    if (!rest)
        return false;

    bool is_numbered = *rest == '_' && hwt_made_of(rest + 1, DIGITS);
    return !*rest || is_numbered;
}

static bool differ_only_in_digits(const char *one, size_t one_length, const char *other, size_t other_length)
{
    const char *one_end = one + one_length;
    const char *other_end = other + other_length;
    for (;; one++, other++) {
        one += strspn(one, DIGITS);
        other += strspn(other, DIGITS);
        if (one >= one_end || other >= other_end)
            return one >= one_end && other >= other_end;
        if (*one != *other)
            return false;
    }
}

/* A PMU that this machine lacks makes the event unavailable, unless its name looks like a typo. */
static int add_absent_pmu(const struct request *request, const char *name)
{
    static const char *const core_names[] = {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower", "cpum_cf"};
    if (hwt_word_index(name, core_names, LENGTH(core_names)) >= 0 || hwt_after(name, "armv"))
        return hwt_add_unavailable(request, KIND_PMU, OBSTACLE_OTHER_CPU);

    struct nearest nearest = {.word = name};
    hwt_nearest_offer(&nearest, "cpu");
    for (size_t i = 0; i < request->list->pmu_count; i++)
        hwt_nearest_offer(&nearest, request->list->pmus[i].name);

    /* PMUs have short names, and many real ones are two letters apart, or differ in a number. These are
     * closer. */
    static const char *const real[] = {"kprobe", "uprobe", "imc", "iio", "irp", "pcu", "upi", "qpi"};
    bool is_real = hwt_word_index(name, real, LENGTH(real)) >= 0 ||
                   differ_only_in_digits(name, strlen(name), nearest.best, strlen(nearest.best));
    if (nearest.distance <= 1 && !is_real)
        return FAIL(request->error, ENOENT, "unknown PMU '%.100s'; did you mean '%s'?", name, nearest.best);
    return hwt_add_unavailable(request, KIND_PMU, OBSTACLE_NO_SUCH_PMU);
}

int hwt_resolve_pmu_terms(const struct request *request)
{
    struct event_list *list = request->list;
    const char *rest = request->name;
    if (!strchr(rest, '/'))
        return NOT_MINE;

    const char *name = hwt_next_field(&list->pool, &rest, '/');
    const char *terms = hwt_next_field(&list->pool, &rest, '/');
    if (!rest || *rest || !hwt_made_of(name, NAME_CHARACTERS))
        return FAIL(request->error, EINVAL, "'%.200s' is not of the form PMU/TERMS/[MODIFIERS]",
                    request->text);

    hwt_load_pmus(list);
    struct event *event = nullptr;
    bool exists = false;
    for (size_t i = 0; i < list->pmu_count; i++) {
        if (!covers(name, &list->pmus[i]))
            continue;

        exists = true;
        int result = add_part_for_pmu(request, &event, &list->pmus[i], terms);
        if (result < 0)
            return result;
    }

    if (!exists)
        return add_absent_pmu(request, name);
    if (!event)
        return hwt_add_unavailable(request, KIND_PMU, OBSTACLE_OFFLINE);
    event->names_its_pmu = true;
    return 0;
}

/* The length of a PMU's name without its instance's number, as in uncore_imc_0 or smmuv3_pmcg_ff88840. */
static size_t length_without_instance(const char *name)
{
    const char *last = strrchr(name, '_');
    if (last && hwt_made_of(last + 1, "0123456789abcdef") && strpbrk(last, DIGITS))
        return (size_t)(last - name);
    return strlen(name);
}

/* True for instances of one kind of unit. Some have numbers inside the name, as hisi_sccl1_l3c0 does. */
static bool are_alike(const struct pmu *one, const struct pmu *other)
{
    if (one->core || other->core)
        return one->core == other->core;
    return differ_only_in_digits(one->name, length_without_instance(one->name), other->name,
                                 length_without_instance(other->name));
}

static bool has_alias(const struct request *request, const struct pmu *pmu)
{
    return find_name(&request->list->pool, pmu, "events", request->name) != nullptr;
}

/* Adds the alias of either the cores' PMUs or all the others. NOT_MINE if none of those has it. */
static int add_alias_of(const struct request *request, bool cores)
{
    const struct event_list *list = request->list;
    struct event *event = nullptr;
    const struct pmu *first = nullptr;

    for (const struct pmu *pmu = list->pmus; pmu < END_OF(list->pmus, list->pmu_count); pmu++) {
        if (pmu->core != cores || !has_alias(request, pmu))
            continue;
        if (first && !are_alike(first, pmu))
            return FAIL(request->error, EINVAL,
                        "PMUs of different kinds have '%.80s'; write %s/%.80s/ or %s/%.80s/", request->name,
                        first->name, request->name, pmu->name, request->name);
        if (!first)
            first = pmu;

        int result = add_part_for_pmu(request, &event, pmu, request->name);
        if (result < 0)
            return result;
    }

    if (first && !event)
        return hwt_add_unavailable(request, KIND_PMU, OBSTACLE_OFFLINE);
    return first ? 0 : NOT_MINE;
}

int hwt_resolve_pmu_alias(const struct request *request)
{
    if (!hwt_made_of(request->name, NAME_CHARACTERS))
        return NOT_MINE;

    /* What a core counts for a task and what a shared unit counts for the machine must never be added up. */
    hwt_load_pmus(request->list);
    int result = add_alias_of(request, true);
    if (result == NOT_MINE)
        result = add_alias_of(request, false);
    if (result != NOT_MINE)
        return result;

    /* No PMU here has it, but the topdown events are known to exist on other CPUs. */
    if (hwt_after(request->name, "topdown-") || hwt_same_word(request->name, "slots"))
        return hwt_add_unavailable(request, KIND_PMU, OBSTACLE_OTHER_CPU);
    return NOT_MINE;
}
