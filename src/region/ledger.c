#include "region/ledger.h"

#include "sys/process.h"

/* The last byte is the layout's version: a program with another one keeps a ledger of its own. */
#define LEDGER_MAGIC UINT64_C(0x687774616c6c7903)

_Static_assert(sizeof(struct ledger_head) <= LEDGER_ALIGNMENT, "the head is the first grain");
_Static_assert(sizeof(struct ledger_event) == 40 && sizeof(struct ledger_worker) == 72 &&
                   sizeof(struct ledger_entry) == 32,
               "32-bit and 64-bit programs share ledgers");

/* No record is longer. */
enum { LONGEST_TEXT = EVENT_LIST_MAX_BYTES + 1 };

_Static_assert((int)LONGEST_TEXT <= (int)WINDOW_OVERLAP && LEDGER_SIZE <= MOST_WINDOWS * WINDOW_STEP,
               "every record lies whole in a window");

int hwt_ledger_create(struct ledger *ledger)
{
    int result = hwt_sys_map_shared(LEDGER_SIZE, &ledger->mapping);
    if (result == 0)
        *hwt_ledger_head(ledger) = (struct ledger_head){
            .magic = LEDGER_MAGIC, .used = LEDGER_ALIGNMENT, .size = (uint32_t)ledger->mapping.size};
    return result;
}

void hwt_ledger_unmap(struct ledger *ledger, bool close_descriptor)
{
    if (close_descriptor)
        hwt_sys_close_shared(&ledger->mapping);
    hwt_sys_unmap(&ledger->mapping);
}

bool hwt_ledger_is_valid(const struct ledger *ledger)
{
    return ledger->mapping.size <= LEDGER_SIZE && hwt_ledger_head(ledger)->magic == LEDGER_MAGIC;
}

ledger_offset hwt_ledger_reserve(struct ledger *ledger, size_t size)
{
    /* A process that cannot map any more must not use up, try by try, the room that others can. */
    uint64_t used = LOAD(hwt_ledger_head(ledger)->used);
    if (used >= LEDGER_SIZE || !hwt_sys_shared_at(&ledger->mapping, (size_t)used))
        return 0;

    size = (size + LEDGER_ALIGNMENT - 1) / LEDGER_ALIGNMENT * LEDGER_ALIGNMENT;
    uint64_t offset = FETCH_ADD(hwt_ledger_head(ledger)->used, size);
    bool fits = offset + size <= ledger->mapping.size && offset + size <= hwt_ledger_head(ledger)->size;
    return fits ? (ledger_offset)offset : 0;
}

void hwt_ledger_push(ledger_offset *newest, ledger_offset record, ledger_offset *previous)
{
    *previous = LOAD(*newest);
    while (!COMPARE_EXCHANGE(*newest, *previous, record))
        continue;
}

void *hwt_ledger_at(struct ledger *ledger, ledger_offset offset, size_t size)
{
    bool inside = offset && offset % LEDGER_ALIGNMENT == 0 && size <= LONGEST_TEXT &&
                  (uint64_t)offset + size <= ledger->mapping.size;
    return inside ? hwt_sys_shared_at(&ledger->mapping, offset) : NULL;
}

const char *hwt_ledger_text(struct ledger *ledger, ledger_offset offset)
{
    size_t room = offset < ledger->mapping.size ? ledger->mapping.size - offset : 0;
    room = room < LONGEST_TEXT ? room : LONGEST_TEXT;
    const char *text = hwt_ledger_at(ledger, offset, room);
    return text && memchr(text, '\0', room) ? text : NULL;
}

ledger_offset hwt_ledger_add_text(struct ledger *ledger, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    ledger_offset offset = size ? hwt_ledger_reserve(ledger, size) : 0;
    char *copy = hwt_ledger_at(ledger, offset, size);
    if (copy && text)
        memcpy(copy, text, size);
    return copy ? offset : 0;
}

bool hwt_ledger_holds_text(struct ledger *ledger, ledger_offset offset, const char *text)
{
    const char *held = hwt_ledger_text(ledger, offset);
    return held && text ? strcmp(held, text) == 0 : held == text;
}

/* Most workers have the strings of the one before them. False if there is no room. */
static bool reuse_or_add(struct ledger *ledger, ledger_offset *offset, const char *text)
{
    if (!hwt_ledger_holds_text(ledger, *offset, text))
        *offset = hwt_ledger_add_text(ledger, text);
    return *offset || !text;
}

/* An interruption is marked on the entries that it hit, and not on the whole worker. */
static uint32_t lasting_flags(const hwtally_counters *set, size_t slot)
{
    return LOAD(hwt_set_outcome(set, slot)->scaling.flags) & ~(uint32_t)SCALING_INTERRUPTED;
}

static bool write_labels(struct ledger *ledger, struct ledger_worker *worker, const hwtally_counters *set,
                         size_t size)
{
    const struct ledger_worker *model =
        hwt_ledger_at(ledger, LOAD_ACQUIRE(hwt_ledger_head(ledger)->newest_worker), size);
    for (size_t slot = 0; slot < hwt_set_size(set); slot++) {
        struct figure labels = hwt_labels_of_slot(set, slot);
        const struct scaling *scaling = &hwt_set_outcome(set, slot)->scaling;
        struct ledger_event *label = &worker->events[slot];
        *label =
            (struct ledger_event){.scaling = {scaling->scale, lasting_flags(set, slot), scaling->shortfall},
                                  .quantity = labels.quantity,
                                  .mode = (uint16_t)labels.mode,
                                  .source = (uint16_t)labels.source};
        if (model && slot < model->event_count) {
            label->name = model->events[slot].name;
            label->unit = model->events[slot].unit;
            label->reason = model->events[slot].reason;
        }
        if (!reuse_or_add(ledger, &label->name, labels.name) ||
            !reuse_or_add(ledger, &label->unit, labels.unit) ||
            !reuse_or_add(ledger, &label->reason, labels.reason))
            return false;
    }
    return true;
}

struct ledger_worker *hwt_ledger_add_worker(struct ledger *ledger, ledger_offset process,
                                            enum result_kind kind, const hwtally_counters *set)
{
    size_t size = sizeof(struct ledger_worker) + hwt_set_size(set) * sizeof(struct ledger_event);
    ledger_offset offset = hwt_ledger_reserve(ledger, size);
    struct ledger_worker *worker = hwt_ledger_at(ledger, offset, size);
    if (!worker || !write_labels(ledger, worker, set, size))
        return NULL;
    worker->process = process;
    worker->kind = kind;
    worker->event_count = (uint32_t)hwt_set_size(set);
    worker->pid = hwt_sys_process_id();
    worker->tid = hwt_sys_thread_id();
    worker->threads = 1;
    hwt_sys_thread_name(worker->thread_name);
    hwt_ledger_push(&hwt_ledger_head(ledger)->newest_worker, offset, &worker->previous);
    return worker;
}

struct ledger_entry *hwt_ledger_add_entry(struct ledger *ledger, struct ledger_worker *worker,
                                          struct ledger_entry *last, uint32_t parent, const char *name)
{
    size_t length = strlen(name);
    size_t event_count = worker->event_count;
    size_t size = hwt_entry_size(event_count) + length + 1;
    ledger_offset offset = hwt_ledger_reserve(ledger, size);
    struct ledger_entry *entry = hwt_ledger_at(ledger, offset, size);
    if (!entry)
        return NULL;
    /* It is zero already, but its pages must be faulted in now and not while it is being measured. */
    memset(entry, 0, size);
    entry->number = (last ? last->number + 1U : 1U) & 0xfffff;
    entry->name_length = length & 0xfff;
    entry->parent = parent & 0xffffff;
    memcpy(entry->totals + event_count, name, length + 1);
    STORE_RELEASE(*(last ? &last->next : &worker->first_entry), offset);
    return entry;
}

bool hwt_ledger_next_worker(struct ledger *ledger, struct worker_walk *walk)
{
    ledger_offset offset =
        walk->worker ? walk->worker->previous : LOAD_ACQUIRE(hwt_ledger_head(ledger)->newest_worker);
    walk->worker = hwt_ledger_at(ledger, offset, sizeof *walk->worker);
    if (!walk->worker || walk->steps++ == LEDGER_SIZE / LEDGER_ALIGNMENT)
        return false;
    walk->event_count = walk->worker->event_count;
    return walk->event_count <= EVENT_LIST_MAX_EVENTS &&
           hwt_ledger_at(ledger, offset,
                         sizeof *walk->worker + walk->event_count * sizeof *walk->worker->events);
}

struct ledger_entry *hwt_ledger_next_entry(struct ledger *ledger, const struct ledger_worker *worker,
                                           size_t event_count, const struct ledger_entry *entry)
{
    ledger_offset offset = LOAD_ACQUIRE(*(entry ? &entry->next : &worker->first_entry));
    struct ledger_entry *next = hwt_ledger_at(ledger, offset, hwt_entry_size(event_count));
    if (!next || (entry && next->number <= entry->number))
        return NULL;
    size_t length = next->name_length;
    bool has_name = length <= REGION_NAME_MAX_BYTES &&
                    hwt_ledger_at(ledger, offset, hwt_entry_size(event_count) + length + 1) &&
                    hwt_entry_name(next, event_count)[length] == '\0';
    return has_name ? next : NULL;
}

bool hwt_worker_matches_set(struct ledger *ledger, const struct ledger_worker *worker,
                            const hwtally_counters *set)
{
    if (worker->event_count != hwt_set_size(set))
        return false;
    for (size_t slot = 0; slot < hwt_set_size(set); slot++) {
        struct figure labels = hwt_labels_of_slot(set, slot);
        const struct ledger_event *label = &worker->events[slot];
        if (label->mode != labels.mode || label->source != labels.source ||
            !hwt_ledger_holds_text(ledger, label->name, labels.name) ||
            !hwt_ledger_holds_text(ledger, label->reason, labels.reason))
            return false;
    }
    return true;
}

void hwt_worker_note_failures(struct ledger_worker *worker, const hwtally_counters *set)
{
    for (size_t slot = 0; slot < hwt_set_size(set); slot++)
        STORE(worker->events[slot].scaling.flags,
              worker->events[slot].scaling.flags | lasting_flags(set, slot));
}
