#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, FIRST_CHUNK = 4096, LARGEST_CHUNK = 1 << 20, FIRST_CAPACITY = 4 };

/* Each chunk of another source than malloc costs two system calls, but nothing for the pages left unused. */
enum { SMALLEST_MAPPED_CHUNK = 32 << 10 };

THREAD_LOCAL const struct chunk_source *hwt_chunk_source;

struct pool_chunk {
    struct pool_chunk *next;
    const struct chunk_source *source;
    size_t size;
    _Alignas(ALIGNMENT) char bytes[];
};

static bool add_chunk(struct pool *pool, size_t needed)
{
    if (pool->chunk_size < LARGEST_CHUNK)
        pool->chunk_size = pool->chunk_size ? pool->chunk_size * 2 : FIRST_CHUNK;
    const struct chunk_source *source = hwt_chunk_source;
    if (source && pool->chunk_size < SMALLEST_MAPPED_CHUNK)
        pool->chunk_size = SMALLEST_MAPPED_CHUNK;
    size_t size = sizeof(struct pool_chunk) + needed;
    if (size < pool->chunk_size)
        size = pool->chunk_size;

    struct pool_chunk *chunk = source ? source->take(size) : malloc(size);
    if (!chunk)
        return false;
    chunk->next = pool->chunks;
    chunk->source = source;
    chunk->size = size;
    /* A child that another thread forks just now may walk this list. */
    COMPILER_BARRIER();
    pool->chunks = chunk;
    pool->next = chunk->bytes;
    pool->left = size - sizeof *chunk;
    return true;
}

void *hwt_pool_array(struct pool *pool, size_t count, size_t size)
{
    size_t bytes = 0;
    bool sane = !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2;
    bytes = bytes ? (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (!sane || (bytes > pool->left && !add_chunk(pool, bytes))) {
        pool->failed = true;
        return NULL;
    }
    void *memory = pool->next;
    pool->next += bytes;
    pool->left -= bytes;
    /* Writing now also keeps the page faults out of whatever is measured later. */
    return memset(memory, 0, bytes);
}

const char *hwt_pool_slice(struct pool *pool, const char *text, size_t length)
{
    char *copy = POOL_ARRAY(pool, char, length + 1);
    return copy ? memcpy(copy, text, length) : "";
}

const char *hwt_pool_copy(struct pool *pool, const char *text)
{
    return text ? hwt_pool_slice(pool, text, strlen(text)) : NULL;
}

const char *hwt_pool_label(struct pool *pool, const char *text)
{
    enum { LARGE_POOL = 128 << 10, SLOTS = 4096, SLOTS_TRIED = 8 };
    if (!pool->labels && pool->chunk_size >= LARGE_POOL)
        pool->labels = POOL_ARRAY(pool, const char *, SLOTS);
    if (!pool->labels || !text)
        return hwt_pool_copy(pool, text);

    size_t hash = 0;
    for (const char *letter = text; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    for (size_t i = 0; i < SLOTS_TRIED; i++) {
        const char **slot = &pool->labels[(hash + i) % SLOTS];
        if (!*slot)
            return *slot = hwt_pool_copy(pool, text);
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

void *hwt_pool_append(struct pool *pool, void *array_address, size_t *count, size_t size)
{
    char *array = NULL;
    memcpy(&array, array_address, sizeof array);
    /* The capacity is not stored: an array is full whenever its count is a power of two. */
    if (*count == 0 || (*count >= FIRST_CAPACITY && (*count & (*count - 1)) == 0)) {
        char *larger = hwt_pool_array(pool, *count ? *count * 2 : FIRST_CAPACITY, size);
        if (!larger)
            return NULL;
        if (*count)
            memcpy(larger, array, *count * size);
        array = larger;
        memcpy(array_address, &array, sizeof array);
    }
    return memset(array + (*count)++ * size, 0, size);
}

void hwt_pool_free(struct pool *pool)
{
    /* The pool itself may live in one of its chunks. */
    struct pool_chunk *chunk = pool->chunks;
    *pool = (struct pool){0};
    while (chunk) {
        struct pool_chunk *next = chunk->next;
        if (chunk->source)
            chunk->source->give_back(chunk, chunk->size);
        else
            free(chunk);
        chunk = next;
    }
}
