/* A thread's index of its entries, and its stack of frames. Both grow only when a name is first used. */
#include "region/thread.h"

#include "sys/isolate.h"

enum { FIRST_INDEX_SIZE = 64, FIRST_FRAMES = 8, SLOTS_FOR_AN_ENTRY = 4 };

static void insert(struct index_slot *index, size_t mask, struct index_slot slot)
{
    size_t at = (size_t)slot.hash;
    while (index[at & mask].entry)
        at++;
    index[at & mask] = slot;
}

/* At most a quarter full, so that nearly every search ends at its first slot. */
static bool make_room_in_index(struct region_thread *thread, size_t entries)
{
    size_t old_size = thread->index ? thread->index_mask + 1 : 0;
    size_t size = old_size ? old_size : FIRST_INDEX_SIZE;
    while (size < SLOTS_FOR_AN_ENTRY * entries)
        size *= 2;
    if (size == old_size)
        return true;
    struct index_slot *index = POOL_ARRAY(hwt_set_pool(thread->set), struct index_slot, size);
    if (!index)
        return false;
    for (size_t i = 0; i < old_size; i++)
        if (thread->index[i].entry)
            insert(index, size - 1, thread->index[i]);
    thread->index = index;
    thread->index_mask = size - 1;
    return true;
}

static bool make_room_for_frames(struct region_thread *thread, size_t depth)
{
    static struct ledger_entry root;
    size_t capacity = thread->frame_capacity ? thread->frame_capacity : FIRST_FRAMES;
    /* A begin looks at the frame after the innermost, whether or not it goes on to use it. */
    while (capacity <= depth + 1)
        capacity *= 2;
    if (capacity == thread->frame_capacity)
        return true;
    char *frames = hwt_pool_array(hwt_set_pool(thread->set), capacity, thread->frame_size);
    if (!frames)
        return false;
    if (thread->frames)
        memcpy(frames, thread->frames, thread->frame_capacity * thread->frame_size);
    thread->frames = frames;
    ((struct frame *)(void *)frames)->entry = &root;
    thread->frame_capacity = capacity;
    thread->top = (struct frame *)(void *)(frames + thread->depth * thread->frame_size);
    return true;
}

static size_t entries_with_one_more(const struct region_thread *thread)
{
    return thread->last_entry ? thread->last_entry->number + 1U : 1;
}

static int grow(void *context)
{
    struct region_thread *thread = context;
    bool grown = make_room_in_index(thread, entries_with_one_more(thread)) &&
                 make_room_for_frames(thread, thread->depth + 1);
    return grown ? 0 : -ENOMEM;
}

struct ledger_entry *hwt_region_add_entry(struct region_thread *thread, const char *name, uint64_t hash)
{
    size_t entries = entries_with_one_more(thread);
    if (thread->depth >= REGION_MAX_DEPTH || entries > REGIONS_PER_THREAD ||
        strlen(name) > REGION_NAME_MAX_BYTES)
        return NULL;
    bool has_room =
        SLOTS_FOR_AN_ENTRY * entries <= thread->index_mask + 1 && thread->depth + 2 < thread->frame_capacity;
    if (!has_room && hwt_sys_isolate(grow, thread, WITHOUT_MALLOC) < 0)
        return NULL;

    struct ledger_entry *entry = hwt_ledger_add_entry(thread->ledger, thread->worker, thread->last_entry,
                                                      thread->top->entry->number, name);
    if (!entry)
        return NULL;
    thread->last_entry = entry;
    insert(thread->index, thread->index_mask, (struct index_slot){hash, entry});
    return entry;
}

bool hwt_region_use_worker(struct region_thread *thread, struct ledger *ledger, struct ledger_worker *worker)
{
    thread->ledger = ledger;
    thread->worker = worker;
    thread->last_entry = NULL;
    thread->index = NULL;
    thread->frames = NULL;
    thread->frame_capacity = 0;
    /* Any entry may be the deepest, so a worker that has some gets the most frames that they could need. */
    bool ready = make_room_in_index(thread, 1) &&
                 make_room_for_frames(thread, worker->first_entry ? REGION_MAX_DEPTH : 1);
    size_t event_count = hwt_set_size(thread->set);
    for (struct ledger_entry *entry = NULL;
         ready && (entry = hwt_ledger_next_entry(ledger, worker, event_count, entry));) {
        uint64_t hash =
            hwt_region_hash(hwt_entry_name(entry, event_count), entry->name_length, entry->parent);
        ready = make_room_in_index(thread, entry->number);
        if (ready)
            insert(thread->index, thread->index_mask, (struct index_slot){hash, entry});
        thread->last_entry = entry;
    }
    return ready;
}
