/* The CPU vendors' own event names, through libpfm4. Linking it would cost every program 1.6 ms, so it is
 * loaded on first need. It has no locks, and is never terminated because the host may be using it too. */
#include "event/vendor.h"

#include "event/modifiers.h"
#include "event/name_source.h"
#include "event/similar.h"
#include "event/vendor_codes.h"
#include "sys/library.h"

/* After <linux/perf_event.h>, or it brings a copy of its own. */
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>

/* The loaded library may know more PMUs than its header did. */
enum { PMU_IDS_TO_TRY = 4 * PFM_PMU_MAX };

static struct {
    pthread_mutex_t lock;
    bool tried;
    bool loaded;
    bool knows_cpu;
    typeof(pfm_initialize) *initialize;
    typeof(pfm_get_os_event_encoding) *encode;
    typeof(pfm_get_pmu_info) *pmu_info;
    typeof(pfm_get_event_info) *event_info;
    typeof(pfm_get_event_attr_info) *attribute_info;
    typeof(pfm_get_event_next) *next_event;
    typeof(pfm_strerror) *describe_error;
} pfm = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* For an Intel CPU that it does not know, libpfm4 still offers the few architectural events. */
static bool has_table_for_cores(void)
{
    for (unsigned id = 0; id < PMU_IDS_TO_TRY; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm.pmu_info((pfm_pmu_t)id, &pmu) == PFM_SUCCESS && pmu.is_present &&
            pmu.type == PFM_PMU_TYPE_CORE && id != PFM_PMU_INTEL_X86_ARCH)
            return true;
    }
    return false;
}

bool hwt_vendor_names_available(void)
{
    static const struct symbol symbols[] = {
        {"pfm_initialize", &pfm.initialize},
        {"pfm_get_os_event_encoding", &pfm.encode},
        {"pfm_get_pmu_info", &pfm.pmu_info},
        {"pfm_get_event_info", &pfm.event_info},
        {"pfm_get_event_attr_info", &pfm.attribute_info},
        {"pfm_get_event_next", &pfm.next_event},
        {"pfm_strerror", &pfm.describe_error},
    };

    pthread_mutex_lock(&pfm.lock);
    if (!pfm.tried) {
        pfm.tried = true;
        if (hwt_sys_load_library("libpfm.so.4", symbols, LENGTH(symbols)))
            pfm.loaded = pfm.initialize() == PFM_SUCCESS;
        pfm.knows_cpu = pfm.loaded && has_table_for_cores();
    }
    pthread_mutex_unlock(&pfm.lock);

    return pfm.loaded;
}

bool hwt_vendor_knows_cpu(void)
{
    return hwt_vendor_names_available() && pfm.knows_cpu;
}

/* Calls `found` for each event until it returns true. With `present` these are the events of this machine's
 * PMUs, and without it those of every other PMU that libpfm4 knows. */
static bool search_tables(bool present, bool (*found)(const pfm_event_info_t *, const void *),
                          const void *context)
{
    for (unsigned id = 0; id < PMU_IDS_TO_TRY; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm.pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS)
            continue;
        if ((bool)pmu.is_present != present || pmu.type == PFM_PMU_TYPE_OS_GENERIC)
            continue;

        for (int index = pmu.first_event; index >= 0; index = pfm.next_event(index)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (pfm.event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS && found(&event, context))
                return true;
        }
    }
    return false;
}

static bool starts_the_name(const pfm_event_info_t *event, const void *name)
{
    const char *rest = hwt_after(name, event->name);
    return rest && (!*rest || *rest == '.' || *rest == ':');
}

/* Calls back with EVENT.MASK for each unit mask, or with the bare name if there are none. It returns false so
 * that search_tables goes on to the next event. */
static bool list_with_unit_masks(const pfm_event_info_t *event, const void *context)
{
    const struct event_callback *callback = context;
    bool has_masks = false;

    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm.attribute_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;

        char name[256];
        snprintf(name, sizeof name, "%s.%s", event->name, mask.name);
        callback->function(callback->context, name, KIND_VENDOR, mask.desc ? mask.desc : "");
        has_masks = true;
    }

    if (!has_masks)
        callback->function(callback->context, event->name, KIND_VENDOR, event->desc ? event->desc : "");
    return false;
}

static void offer_as_similar(void *similar, const char *name, [[maybe_unused]] enum event_kind kind,
                             [[maybe_unused]] const char *description)
{
    hwt_similar_offer(similar, name);
}

static const char *similar_names_locked(struct pool *pool, const char *name)
{
    struct similar similar = {.name = name};
    search_tables(true, list_with_unit_masks, &(struct event_callback){offer_as_similar, &similar});
    return hwt_similar_names(pool, &similar);
}

const char *hwt_similar_vendor_names(struct pool *pool, const char *name)
{
    if (!hwt_vendor_knows_cpu())
        return nullptr;

    pthread_mutex_lock(&pfm.lock);
    const char *names = similar_names_locked(pool, name);
    pthread_mutex_unlock(&pfm.lock);
    return names;
}

static int add_from_libpfm(const struct request *request, const struct perf_event_attr *attr, int index)
{
    /* The name may have chosen a mode in libpfm4's own way. */
    struct request with_mode = *request;
    if (attr->exclude_user != attr->exclude_kernel)
        with_mode.modifiers |= attr->exclude_user ? MODIFIER_KERNEL : MODIFIER_USER;

    struct encoding encoding = {.type = attr->type, .config = {attr->config, attr->config1, attr->config2}};
    const char *description = "";
    pfm_event_info_t info = {.size = sizeof info};
    if (pfm.event_info(index, PFM_OS_NONE, &info) == PFM_SUCCESS) {
        description = hwt_pool_copy(&request->list->pool, info.desc ? info.desc : "");
        hwt_correct_vendor_code(info.name, request->name, &encoding);
    }

    return hwt_add_encoded(&with_mode, KIND_VENDOR, encoding, description);
}

static int resolve_locked(const struct request *request)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
    int result = pfm.encode(request->name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT, &argument);

    if (result == PFM_SUCCESS) {
        /* libpfm4 accepts looser spellings of the generic events than we do, such as llc-load. Of its generic
         * names, only those that say "perf", as PERF_COUNT_HW_CPU_CYCLES does, are taken. */
        if (attr.type <= PERF_TYPE_HW_CACHE && !strcasestr(request->name, "perf"))
            return NOT_MINE;
        return add_from_libpfm(request, &attr, argument.idx);
    }

    const char *after_pmu = strstr(request->name, "::");
    const char *name = after_pmu ? after_pmu + strlen("::") : request->name;
    if (result != PFM_ERR_NOTFOUND && search_tables(true, starts_the_name, name)) {
        const char *similar = similar_names_locked(&request->list->pool, name);
        return FAIL(request->error, EINVAL,
                    "libpfm4 refuses '%.100s': %s; the nearest are %s (`hwtally list vendor` has the names)",
                    request->text, pfm.describe_error(result), similar ? similar : "none");
    }

    /* A plain word in lower case is far more often a typo than some other CPU's event. */
    if (strpbrk(name, "_.ABCDEFGHIJKLMNOPQRSTUVWXYZ") && search_tables(false, starts_the_name, name))
        return hwt_add_unavailable(request, KIND_VENDOR,
                                   pfm.knows_cpu ? OBSTACLE_OTHER_CPU : OBSTACLE_LIBPFM_LACKS_CPU);
    return NOT_MINE;
}

int hwt_resolve_vendor(const struct request *request)
{
    if (!hwt_made_of(request->name, VENDOR_NAME_CHARACTERS) || !hwt_vendor_names_available())
        return NOT_MINE;

    /* To libpfm4 a lone ":e" means edge detection, so it is part of the name and not our modifier. */
    struct request whole = *request;
    if (strcmp(request->suffix, ":e") == 0) {
        whole.name = request->text;
        whole.modifiers = 0;
    }

    pthread_mutex_lock(&pfm.lock);
    int result = resolve_locked(&whole);
    pthread_mutex_unlock(&pfm.lock);
    return result;
}

void hwt_walk_vendor(const struct event_callback *callback)
{
    if (!hwt_vendor_names_available())
        return;

    pthread_mutex_lock(&pfm.lock);
    search_tables(true, list_with_unit_masks, callback);
    pthread_mutex_unlock(&pfm.lock);
}
