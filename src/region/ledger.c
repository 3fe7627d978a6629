/* Space comes from one atomic counter in the head. A record is filled in before it is linked into a list, and
 * every offset is checked before it is followed. */
#include "region/ledger.h"

#include "event/builtin.h"
#include "sys/clock.h"
#include "sys/process.h"

/* The last byte is the layout's version: a program with another one keeps a ledger of its own. */
constexpr uint64_t LEDGER_MAGIC = 0x687774616c6c7905;

/* The largest value of a bit field. */
#define MASK(bits) ((1U << (bits)) - 1)

/* The longest record is the text of a list of events. */
enum { LONGEST_RECORD = EVENT_LIST_MAX_BYTES + 1 };

static_assert(sizeof(struct ledger_head) <= LEDGER_HEAD_SIZE, "the head fits before the first record");
static_assert(sizeof(struct ledger_event) == 48 && sizeof(struct ledger_worker) == 80 &&
                  sizeof(struct ledger_process) == 80 && sizeof(struct ledger_entry) == 344,
              "32-bit and 64-bit programs share ledgers");
static_assert((int)LONGEST_RECORD <= (int)WINDOW_OVERLAP && LEDGER_SIZE <= MOST_WINDOWS * WINDOW_STEP,
              "every record lies whole in a window");

int hwt_ledger_create(struct ledger *ledger)
{
    int result = hwt_sys_map_shared(LEDGER_SIZE, &ledger->mapping);
    if (result < 0)
        return result;

    *hwt_ledger_head(ledger) = (struct ledger_head){.magic = LEDGER_MAGIC,
                                                    .used = LEDGER_HEAD_SIZE,
                                                    .size = (uint32_t)ledger->mapping.size,
                                                    .began_ns = hwt_sys_now()};
    return 0;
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
    /* Space is never given back. So a process that cannot map any more stops here, or each of its tries would
     * use up room that other processes can still map. */
    struct ledger_head *head = hwt_ledger_head(ledger);
    uint64_t used = LOAD(head->used);
    if (used >= LEDGER_SIZE || !hwt_sys_shared_at(&ledger->mapping, (size_t)used))
        return 0;

    size = (size + LEDGER_ALIGNMENT - 1) / LEDGER_ALIGNMENT * LEDGER_ALIGNMENT;
    uint64_t offset = FETCH_ADD(head->used, size);
    if (offset + size > ledger->mapping.size || offset + size > head->size)
        return 0;
    return (ledger_offset)offset;
}

/* The space is zero already, but its pages must be faulted in now and not while a call is being measured. */
static void *add_touched(struct ledger *ledger, size_t size, ledger_offset *offset)
{
    *offset = hwt_ledger_reserve(ledger, size);
    void *record = hwt_ledger_at(ledger, *offset, size);
    return record ? memset(record, 0, size) : nullptr;
}

ledger_offset hwt_ledger_reserve_for_statistics(struct ledger *ledger, size_t size)
{
    const struct ledger_head *head = hwt_ledger_head(ledger);
    size_t usable = head->size < ledger->mapping.size ? head->size : ledger->mapping.size;

    ledger_offset offset = 0;
    if (LOAD(head->used) + size > usable / 2 || !add_touched(ledger, size, &offset))
        return 0;
    return offset;
}

void hwt_ledger_push(ledger_offset *newest, ledger_offset record, ledger_offset *previous)
{
    *previous = LOAD(*newest);
    while (!COMPARE_EXCHANGE(*newest, *previous, record))
        continue;
}

void *hwt_ledger_at(struct ledger *ledger, ledger_offset offset, size_t size)
{
    if (!offset || offset % LEDGER_ALIGNMENT != 0)
        return nullptr;
    if (size > LONGEST_RECORD || (uint64_t)offset + size > ledger->mapping.size)
        return nullptr;

    return hwt_sys_shared_at(&ledger->mapping, offset);
}

const char *hwt_ledger_text(struct ledger *ledger, ledger_offset offset)
{
    if (offset >= ledger->mapping.size)
        return nullptr;

    size_t room = ledger->mapping.size - offset;
    if (room > LONGEST_RECORD)
        room = LONGEST_RECORD;

    const char *text = hwt_ledger_at(ledger, offset, room);
    if (!text || !memchr(text, '\0', room))
        return nullptr;
    return text;
}

ledger_offset hwt_ledger_add_text(struct ledger *ledger, const char *text)
{
    if (!text)
        return 0;

    size_t size = strlen(text) + 1;
    ledger_offset offset = hwt_ledger_reserve(ledger, size);
    char *copy = hwt_ledger_at(ledger, offset, size);
    if (!copy)
        return 0;

    memcpy(copy, text, size);
    return offset;
}

bool hwt_ledger_holds_text(struct ledger *ledger, ledger_offset offset, const char *text)
{
    const char *held = hwt_ledger_text(ledger, offset);
    if (!held || !text)
        return held == text;
    return strcmp(held, text) == 0;
}

/* Leaves `*offset` as it is if the text is there already. False if there is no room. */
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

static bool is_clock(const struct event *event)
{
    const struct builtin task_clock = SOFTWARE(TASK_CLOCK);
    const struct builtin cpu_clock = SOFTWARE(CPU_CLOCK);
    return event->part_count && (hwt_encodes(event, task_clock) || hwt_encodes(event, cpu_clock));
}

static bool write_events(struct ledger *ledger, struct ledger_worker *worker, const hwtally_counters *set)
{
    /* Most workers have the same strings as the one before them, and can point to its copies. */
    ledger_offset newest = LOAD_ACQUIRE(hwt_ledger_head(ledger)->newest_worker);
    const struct ledger_worker *previous = hwt_ledger_at(ledger, newest, hwt_worker_size(hwt_set_size(set)));

    for (size_t slot = 0; slot < hwt_set_size(set); slot++) {
        struct figure labels = hwt_labels_of_slot(set, slot);
        const struct event *counted = hwt_set_event(set, slot);
        const struct scaling *scaling = &hwt_set_outcome(set, slot)->scaling;
        struct ledger_event *event = &worker->events[slot];
        *event = (struct ledger_event){
            .scaling = {scaling->scale, lasting_flags(set, slot), scaling->shortfall},
            .quantity = labels.quantity,
            .kind = (uint8_t)counted->kind,
            .mode = (uint8_t)labels.mode,
            .source = (uint8_t)labels.source,
            .is_clock = is_clock(counted),
        };

        if (previous && slot < previous->event_count) {
            event->name = previous->events[slot].name;
            event->unit = previous->events[slot].unit;
            event->reason = previous->events[slot].reason;
            event->description = previous->events[slot].description;
        }

        if (!reuse_or_add(ledger, &event->name, labels.name))
            return false;
        if (!reuse_or_add(ledger, &event->unit, labels.unit))
            return false;
        if (!reuse_or_add(ledger, &event->reason, labels.reason))
            return false;
        if (!reuse_or_add(ledger, &event->description, counted->description))
            return false;
    }
    return true;
}

struct ledger_worker *hwt_ledger_add_worker(struct ledger *ledger, ledger_offset process,
                                            enum result_kind kind, const hwtally_counters *set)
{
    size_t size = hwt_worker_size(hwt_set_size(set));
    ledger_offset offset = hwt_ledger_reserve(ledger, size);
    struct ledger_worker *worker = hwt_ledger_at(ledger, offset, size);
    if (!worker || !write_events(ledger, worker, set))
        return nullptr;
    if (!add_touched(ledger, hwt_stage_size(hwt_set_span(set)), &worker->stage))
        return nullptr;

    worker->process = process;
    worker->kind = (uint16_t)kind;
    worker->is_simulated = hwt_set_is_simulated(set);
    worker->event_count = (uint32_t)hwt_set_size(set);
    worker->reading_count = (uint32_t)hwt_set_span(set);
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
    size_t reading_count = worker->reading_count;
    ledger_offset offset = 0;
    struct ledger_entry *entry = add_touched(ledger, hwt_entry_size(reading_count) + length + 1, &offset);
    if (!entry)
        return nullptr;

    entry->number = hwt_entry_number_after(last) & MASK(ENTRY_NUMBER_BITS);
    entry->name_length = length & MASK(ENTRY_NAME_LENGTH_BITS);
    entry->parent = parent;
    entry->usual = NO_USUAL_RANGE;
    memcpy((char *)entry + hwt_entry_size(reading_count), name, length + 1);

    ledger_offset *link = last ? &last->next : &worker->first_entry;
    STORE_RELEASE(*link, offset);
    return entry;
}

bool hwt_ledger_next_worker(struct ledger *ledger, struct worker_walk *walk)
{
    ledger_offset offset;
    if (walk->worker)
        offset = walk->worker->previous;
    else
        offset = LOAD_ACQUIRE(hwt_ledger_head(ledger)->newest_worker);

    walk->worker = hwt_ledger_at(ledger, offset, sizeof *walk->worker);
    if (!walk->worker || walk->steps == LEDGER_MOST_RECORDS)
        return false;
    walk->steps++;

    walk->event_count = walk->worker->event_count;
    walk->reading_count = walk->worker->reading_count;
    if (walk->event_count > EVENT_LIST_MAX_EVENTS || walk->reading_count > walk->event_count)
        return false;
    return hwt_ledger_at(ledger, offset, hwt_worker_size(walk->event_count)) != nullptr;
}

struct ledger_entry *hwt_ledger_next_entry(struct ledger *ledger, const struct ledger_worker *worker,
                                           size_t reading_count, const struct ledger_entry *entry)
{
    const ledger_offset *link = entry ? &entry->next : &worker->first_entry;
    ledger_offset offset = LOAD_ACQUIRE(*link);
    struct ledger_entry *next = hwt_ledger_at(ledger, offset, hwt_entry_size(reading_count));
    if (!next)
        return nullptr;

    /* Numbers must rise, so a damaged list cannot loop. */
    if (entry && next->number <= entry->number)
        return nullptr;

    size_t length = next->name_length;
    bool has_name = length <= REGION_NAME_MAX_BYTES &&
                    hwt_ledger_at(ledger, offset, hwt_entry_size(reading_count) + length + 1) &&
                    hwt_entry_name(next, reading_count)[length] == '\0';
    return has_name ? next : nullptr;
}

bool hwt_worker_matches_set(struct ledger *ledger, const struct ledger_worker *worker,
                            const hwtally_counters *set)
{
    if (worker->event_count != hwt_set_size(set) || worker->reading_count != hwt_set_span(set))
        return false;

    for (size_t slot = 0; slot < hwt_set_size(set); slot++) {
        struct figure labels = hwt_labels_of_slot(set, slot);
        const struct ledger_event *event = &worker->events[slot];
        if (event->mode != labels.mode || event->source != labels.source ||
            !hwt_ledger_holds_text(ledger, event->name, labels.name) ||
            !hwt_ledger_holds_text(ledger, event->reason, labels.reason))
            return false;
    }
    return true;
}

void hwt_worker_note_failures(struct ledger_worker *worker, const hwtally_counters *set)
{
    for (size_t slot = 0; slot < hwt_set_size(set); slot++) {
        struct scaling *scaling = &worker->events[slot].scaling;
        STORE(scaling->flags, scaling->flags | lasting_flags(set, slot));
    }
}
