/* A bump allocator over a list of chunks, each twice the size of the last up to a limit. */
#include "base/pool.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, FIRST_CHUNK = 4096, LARGEST_CHUNK = 1 << 20, FIRST_CAPACITY = 4 };

/* A chunk that does not come from malloc is mapped. That costs two system calls whatever its size, and its
 * unused pages cost nothing, so such chunks start larger. */
enum { SMALLEST_MAPPED_CHUNK = 32 << 10 };

THREAD_LOCAL const struct chunk_source *hwt_chunk_source;

struct pool_chunk {
    struct pool_chunk *next;
    const struct chunk_source *source;
    size_t size;
    alignas(ALIGNMENT) char bytes[];
};

static void grow_chunk_size(struct pool *pool, const struct chunk_source *source)
{
    if (pool->chunk_size == 0)
        pool->chunk_size = FIRST_CHUNK;
    else if (pool->chunk_size < LARGEST_CHUNK)
        pool->chunk_size *= 2;

    if (source && pool->chunk_size < SMALLEST_MAPPED_CHUNK)
        pool->chunk_size = SMALLEST_MAPPED_CHUNK;
}

static bool add_chunk(struct pool *pool, size_t needed)
{
    const struct chunk_source *source = hwt_chunk_source;
    grow_chunk_size(pool, source);
    size_t size = sizeof(struct pool_chunk) + needed;
    if (size < pool->chunk_size)
        size = pool->chunk_size;

    struct pool_chunk *chunk = nullptr;
    if (source)
        chunk = source->take(size);
    else
        chunk = malloc(size);
    if (!chunk)
        return false;

    chunk->next = pool->chunks;
    chunk->source = source;
    chunk->size = size;

    /* The chunk is linked only once it is whole: another thread may fork now, and its child walk the list. */
    COMPILER_BARRIER();
    pool->chunks = chunk;
    pool->next = chunk->bytes;
    pool->left = size - sizeof *chunk;
    return true;
}

static void *fail_allocation(struct pool *pool)
{
    pool->failed = true;
    return nullptr;
}

void *hwt_pool_array(struct pool *pool, size_t count, size_t size)
{
    size_t bytes = 0;
    bool overflows = ckd_mul(&bytes, count, size);
    if (overflows || bytes >= SIZE_MAX / 2)
        return fail_allocation(pool);

    /* Even an empty array takes some room, so that its address is not nullptr. */
    if (bytes == 0)
        bytes = 1;
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (bytes > pool->left && !add_chunk(pool, bytes))
        return fail_allocation(pool);

    void *memory = pool->next;
    pool->next += bytes;
    pool->left -= bytes;

    /* Writing now also keeps the page faults out of whatever is measured later. */
    return memset(memory, 0, bytes);
}

const char *hwt_pool_slice(struct pool *pool, const char *text, size_t length)
{
    char *copy = POOL_ARRAY(pool, char, length + 1);
    if (!copy)
        return "";
    return memcpy(copy, text, length);
}

const char *hwt_pool_copy(struct pool *pool, const char *text)
{
    if (!text)
        return nullptr;
    return hwt_pool_slice(pool, text, strlen(text));
}

static size_t hash_of(const char *text)
{
    enum { MULTIPLIER = 31 };
    size_t hash = 0;
    for (const char *letter = text; *letter; letter++)
        hash = hash * MULTIPLIER + (unsigned char)*letter;
    return hash;
}

/* The table has a fixed size. A label that finds no free slot near its hash is copied every time. */
const char *hwt_pool_label(struct pool *pool, const char *text)
{
    enum { LARGE_POOL = 128 << 10, SLOTS = 4096, SLOTS_TRIED = 8 };
    if (!pool->labels && pool->chunk_size >= LARGE_POOL)
        pool->labels = POOL_ARRAY(pool, const char *, SLOTS);
    if (!pool->labels || !text)
        return hwt_pool_copy(pool, text);

    size_t hash = hash_of(text);
    for (size_t i = 0; i < SLOTS_TRIED; i++) {
        const char **slot = &pool->labels[(hash + i) % SLOTS];
        if (!*slot) {
            *slot = hwt_pool_copy(pool, text);
            return *slot;
        }
        if (strcmp(*slot, text) == 0)
            return *slot;
    }
    return hwt_pool_copy(pool, text);
}

const char *hwt_pool_text(struct pool *pool, const char *format, ...)
{
    char brief[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);

    if (length < 0) {
        pool->failed = true;
        return "";
    }
    if ((size_t)length < sizeof brief)
        return hwt_pool_slice(pool, brief, (size_t)length);

    char *text = POOL_ARRAY(pool, char, (size_t)length + 1);
    if (!text)
        return "";

    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

/* An array's capacity is not stored. It starts at FIRST_CAPACITY and doubles, so the count gives it away. */
static bool is_full(size_t count)
{
    if (count == 0)
        return true;

    bool is_power_of_two = (count & (count - 1)) == 0;
    return count >= FIRST_CAPACITY && is_power_of_two;
}

void *hwt_pool_append(struct pool *pool, void *array_address, size_t *count, size_t size)
{
    char *array = nullptr;
    memcpy(&array, array_address, sizeof array);

    if (is_full(*count)) {
        size_t capacity = *count ? *count * 2 : FIRST_CAPACITY;
        char *larger = hwt_pool_array(pool, capacity, size);
        if (!larger)
            return nullptr;

        if (*count)
            memcpy(larger, array, *count * size);
        array = larger;
        memcpy(array_address, &array, sizeof array);
    }

    char *element = array + *count * size;
    *count += 1;
    return memset(element, 0, size);
}

void hwt_pool_free(struct pool *pool)
{
    /* The pool itself may live in one of its chunks, so it is cleared before any is freed. */
    struct pool_chunk *chunk = pool->chunks;
    *pool = (struct pool){};

    while (chunk) {
        struct pool_chunk *next = chunk->next;
        if (chunk->source)
            chunk->source->give_back(chunk, chunk->size);
        else
            free(chunk);
        chunk = next;
    }
}
