/* The CPU vendors' own event names, through libpfm4. Linking it would cost every program 1.6 ms, so it is
 * loaded on first need. It has no locks, and is never terminated because the host may be using it too. */
#include "event/modifiers.h"
#include "event/resolve.h"
#include "sys/library.h"

/* After <linux/perf_event.h>, or it brings a copy of its own. */
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>

static struct {
    pthread_mutex_t lock;
    bool tried;
    bool loaded;
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_get_os_event_encoding) *encode;
    __typeof__(pfm_get_pmu_info) *pmu_info;
    __typeof__(pfm_get_event_info) *event_info;
    __typeof__(pfm_get_event_attr_info) *attribute_info;
    __typeof__(pfm_get_event_next) *next_event;
    __typeof__(pfm_strerror) *describe_error;
} pfm = {.lock = PTHREAD_MUTEX_INITIALIZER};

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
    if (!pfm.tried)
        pfm.loaded =
            hwt_sys_load_library("libpfm.so.4", symbols, LENGTH(symbols)) && pfm.initialize() == PFM_SUCCESS;
    pfm.tried = true;
    pthread_mutex_unlock(&pfm.lock);
    return pfm.loaded;
}

/* Calls `found` for the events of this CPU's tables, or of every other CPU's, until it returns true. */
static bool search_tables(bool present, bool (*found)(const pfm_event_info_t *, const void *),
                          const void *context)
{
    /* The loaded library may know more PMUs than its header did. */
    for (unsigned id = 0; id < 4 * PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm.pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || (bool)pmu.is_present != present ||
            pmu.type == PFM_PMU_TYPE_OS_GENERIC)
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

static int add_from_libpfm(const struct request *request, const struct perf_event_attr *attr, int index)
{
    struct request refined = *request;
    if (attr->exclude_user != attr->exclude_kernel)
        refined.modifiers |= attr->exclude_user ? MODIFIER_KERNEL : MODIFIER_USER;
    pfm_event_info_t info = {.size = sizeof info};
    bool described = pfm.event_info(index, PFM_OS_NONE, &info) == PFM_SUCCESS && info.desc;
    struct encoding encoding = {.type = attr->type, .config = {attr->config, attr->config1, attr->config2}};
    return hwt_add_encoded(&refined, KIND_VENDOR, encoding,
                           described ? hwt_pool_copy(&request->list->pool, info.desc) : "");
}

static int resolve_locked(const struct request *request)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof argument};
    int result = pfm.encode(request->name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT, &argument);
    /* Its generic names, such as llc-load, are looser than ours; only its own PERF_COUNT ones are taken. */
    bool generic = attr.type <= PERF_TYPE_HW_CACHE && !strcasestr(request->name, "perf");
    if (result == PFM_SUCCESS)
        return generic ? NOT_MINE : add_from_libpfm(request, &attr, argument.idx);

    const char *after_pmu = strstr(request->name, "::");
    const char *name = after_pmu ? after_pmu + 2 : request->name;
    if (result != PFM_ERR_NOTFOUND && search_tables(true, starts_the_name, name))
        return FAIL(request->error, EINVAL,
                    "libpfm4 refuses '%.200s': %s (`hwtally list vendor` has the names)", request->text,
                    pfm.describe_error(result));
    /* A plain word in lower case is far more often a slip than some other CPU's event. */
    if (strpbrk(name, "_.ABCDEFGHIJKLMNOPQRSTUVWXYZ") && search_tables(false, starts_the_name, name))
        return hwt_add_obstructed(request, KIND_VENDOR, OBSTACLE_OTHER_CPU);
    return NOT_MINE;
}

int hwt_resolve_vendor(const struct request *request)
{
    if (!hwt_made_of(request->name, NAME_CHARACTERS ":=") || !hwt_vendor_names_available())
        return NOT_MINE;
    /* To libpfm4 a lone "e" is edge detection. */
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

static bool visit_unit_masks(const pfm_event_info_t *event, const void *context)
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

void hwt_walk_vendor(const struct event_callback *callback)
{
    if (!hwt_vendor_names_available())
        return;
    pthread_mutex_lock(&pfm.lock);
    search_tables(true, visit_unit_masks, callback);
    pthread_mutex_unlock(&pfm.lock);
}
