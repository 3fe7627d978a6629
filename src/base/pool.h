/* Memory that is freed all at once. A zeroed pool is ready for use. */
#ifndef HWT_BASE_POOL_H
#define HWT_BASE_POOL_H

#include "base/compiler.h"

struct pool {
    struct pool_chunk *chunks;
    char *next;
    size_t left;
    size_t chunk_size;
    const char **labels; /* hwt_pool_label's table */
    bool failed;         /* some allocation failed; whoever built with the pool checks this once at the end */
};

/* Where the calling thread's pools get their memory: nullptr for malloc. One pool may hold chunks from
 * several sources. */
struct chunk_source {
    void *(*take)(size_t size);
    void (*give_back)(void *chunk, size_t size);
};
extern THREAD_LOCAL const struct chunk_source *hwt_chunk_source;

/* Zeroed memory, or nullptr. */
void *hwt_pool_array(struct pool *pool, size_t count, size_t size);
#define POOL_ARRAY(pool, type, count) ((type *)hwt_pool_array(pool, count, sizeof(type)))

/* These give "" rather than nullptr when memory runs out. hwt_pool_copy gives nullptr for nullptr. */
const char *hwt_pool_text(struct pool *pool, const char *format, ...) PRINTF_LIKE(2, 3);
const char *hwt_pool_slice(struct pool *pool, const char *text, size_t length);
const char *hwt_pool_copy(struct pool *pool, const char *text);
/* hwt_pool_copy for text that comes again and again, such as an event's name. A large pool keeps it once. */
const char *hwt_pool_label(struct pool *pool, const char *text);

/* Adds a zeroed element to an array that is empty or has only ever grown through this call. The array may
 * move. Gives the element, or nullptr. */
void *hwt_pool_append(struct pool *pool, void *array_address, size_t *count, size_t size);
#define POOL_APPEND(pool, array, count)                                                                      \
    ((typeof(array))hwt_pool_append(pool, &(array), &(count), sizeof(typeof(*(array)))))

void hwt_pool_free(struct pool *pool);

/* Frees a pool that served some work of the owner's, and passes any failure on to the owner. */
static inline void hwt_pool_free_scratch(struct pool *scratch, struct pool *owner)
{
    owner->failed |= scratch->failed;
    hwt_pool_free(scratch);
}

/* The function to give tdestroy for a tree whose keys are in a pool: it frees nothing. */
static inline void hwt_leave_to_the_pool([[maybe_unused]] void *key)
{
}

#endif
