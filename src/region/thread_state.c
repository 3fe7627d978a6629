/* The index is a hash table with linear probing, and the frames are an array. Both grow only when a name is
 * first used, so no other marker allocates. */
#include "region/thread_state.h"

#include "region/hash.h"
#include "sys/isolate.h"

enum { FIRST_INDEX_SIZE = 64, FIRST_FRAMES = 8 };

/* The index is at most a quarter full, so that nearly every search ends at its first slot. */
enum { SLOTS_FOR_AN_ENTRY = 4 };

THREAD_LOCAL struct region_thread *hwt_region_thread;

static void insert(struct index_slot *index, size_t mask, struct index_slot slot)
{
    size_t at = slot.hash;
    while (index[at & mask].entry)
        at++;
    index[at & mask] = slot;
}

static bool index_can_hold(size_t size, size_t entries)
{
    return size >= SLOTS_FOR_AN_ENTRY * entries;
}

/* For all the entries that an index of that size can hold, and the root. */
static size_t guess_count(size_t index_size)
{
    return (index_size / SLOTS_FOR_AN_ENTRY + 1) * GUESSES_FOR_AN_ENTRY;
}

/* The guesses grow with it. */
static bool make_room_in_index(struct region_thread *thread, size_t entries)
{
    size_t old_size = thread->index ? thread->index_mask + 1 : 0;
    size_t size = old_size ? old_size : FIRST_INDEX_SIZE;
    while (!index_can_hold(size, entries))
        size *= 2;
    if (size == old_size)
        return true;

    struct index_slot *index = POOL_ARRAY(hwt_set_pool(thread->set), struct index_slot, size);
    struct guess *guesses = POOL_ARRAY(hwt_set_pool(thread->set), struct guess, guess_count(size));
    if (!index || !guesses)
        return false;

    if (old_size)
        memcpy(guesses, thread->guesses, guess_count(old_size) * sizeof *guesses);
    thread->guesses = guesses;

    for (size_t i = 0; i < old_size; i++)
        if (thread->index[i].entry)
            insert(index, size - 1, thread->index[i]);
    thread->index = index;
    thread->index_mask = size - 1;
    return true;
}

/* Besides the open calls there is the root. */
static bool frames_can_hold(size_t capacity, size_t depth)
{
    return capacity >= depth + 1;
}

static struct frame *frame_at(const struct region_thread *thread, size_t depth)
{
    return (struct frame *)(void *)(thread->frames + depth * thread->frame_size);
}

static bool make_room_for_frames(struct region_thread *thread, size_t depth)
{
    static struct ledger_entry root;

    size_t capacity = thread->frame_capacity ? thread->frame_capacity : FIRST_FRAMES;
    while (!frames_can_hold(capacity, depth))
        capacity *= 2;
    if (capacity == thread->frame_capacity)
        return true;

    char *frames = hwt_pool_array(hwt_set_pool(thread->set), capacity, thread->frame_size);
    if (!frames)
        return false;

    if (thread->frames)
        memcpy(frames, thread->frames, thread->frame_capacity * thread->frame_size);
    thread->frames = frames;
    frame_at(thread, 0)->entry = &root;
    thread->frame_capacity = capacity;
    thread->top = frame_at(thread, thread->depth);
    return true;
}

static int make_room_for_another_entry(void *context)
{
    struct region_thread *thread = context;
    if (!make_room_in_index(thread, hwt_entry_number_after(thread->last_entry)))
        return -ENOMEM;
    if (!make_room_for_frames(thread, thread->depth + 1))
        return -ENOMEM;
    return 0;
}

static void add_to_index(struct region_thread *thread, struct ledger_entry *entry)
{
    const char *name = hwt_entry_name(entry, thread->tally.reading_count);
    uint64_t hash = hwt_region_hash(name, entry->name_length, entry->parent);
    insert(thread->index, thread->index_mask, (struct index_slot){(uint32_t)hash, entry->number, entry});
}

struct ledger_entry *hwt_thread_add_entry(struct region_thread *thread, const char *name)
{
    size_t entries = hwt_entry_number_after(thread->last_entry);
    if (thread->depth >= REGION_MAX_DEPTH || entries > REGIONS_PER_THREAD ||
        strlen(name) > REGION_NAME_MAX_BYTES)
        return nullptr;

    bool has_room = index_can_hold(thread->index_mask + 1, entries) &&
                    frames_can_hold(thread->frame_capacity, thread->depth + 1);
    if (!has_room && hwt_sys_isolate(make_room_for_another_entry, thread, WITHOUT_MALLOC) < 0)
        return nullptr;

    struct ledger_entry *entry = hwt_ledger_add_entry(thread->tally.ledger, thread->worker,
                                                      thread->last_entry, thread->top->entry->number, name);
    if (!entry)
        return nullptr;

    thread->last_entry = entry;
    add_to_index(thread, entry);
    return entry;
}

static bool index_existing_entries(struct region_thread *thread)
{
    for (;;) {
        struct ledger_entry *entry = hwt_ledger_next_entry(thread->tally.ledger, thread->worker,
                                                           thread->tally.reading_count, thread->last_entry);
        if (!entry)
            return true;

        thread->last_entry = entry;
        if (!make_room_in_index(thread, entry->number))
            return false;
        add_to_index(thread, entry);
    }
}

bool hwt_thread_use_worker(struct region_thread *thread, struct ledger *ledger, struct ledger_worker *worker)
{
    thread->tally = hwt_entry_writer_for(ledger, worker, thread->set);
    thread->worker = worker;
    thread->last_entry = nullptr;
    thread->index = nullptr;
    thread->next_guess = GUESS_INSIDE;
    thread->frames = nullptr;
    thread->frame_capacity = 0;

    if (!thread->tally.stage || !make_room_in_index(thread, 1))
        return false;
    /* Frames grow only when an entry is added, and an entry that is there already may be at any depth. */
    if (!make_room_for_frames(thread, worker->first_entry ? REGION_MAX_DEPTH : 1))
        return false;

    return index_existing_entries(thread);
}
