/* The countdown to the planned failure, and the wrappers through which the linker sends each call that may
 * fail. */
#include "faults.h"

#include "sys/launch.h"
#include "sys/memory.h"
#include "sys/pages.h"
#include "sys/process.h"
#include "sys/publish.h"
#include "sys/stack.h"
#include "sys/storage.h"
#include "sys/usage.h"

#include <errno.h>
#include <json-c/json.h>
#include <locale.h>

static long calls_left;
static int failure;
static bool happened;
long live_mappings;

void plan_failure(long nth, int error)
{
    calls_left = nth;
    failure = error;
    happened = false;
}

bool failure_happened(void)
{
    return happened;
}

bool call_fails(void)
{
    bool fails = calls_left == 1;
    if (calls_left > 0)
        calls_left--;
    happened |= fails;
    return fails;
}

int planned_errno(void)
{
    return failure;
}

#define MAY_FAIL(type, name, parameters, arguments, result)                                                  \
    WRAP(type, name, parameters)                                                                             \
    {                                                                                                        \
        return call_fails() ? (result) : __real_##name arguments;                                            \
    }
#define MAY_GIVE_NULL(type, name, parameters, arguments) MAY_FAIL(type, name, parameters, arguments, nullptr)
#define MAY_GIVE_ERRNO(name, parameters, arguments) MAY_FAIL(int, name, parameters, arguments, -failure)

typedef int comparer(const void *, const void *);

WRAP(void *, hwt_sys_map_pages, (size_t size))
{
    void *pages = call_fails() ? nullptr : __real_hwt_sys_map_pages(size);
    live_mappings += pages != nullptr;
    return pages;
}

WRAP(void, hwt_sys_unmap_pages, (void *pages, size_t size))
{
    live_mappings -= pages != nullptr;
    __real_hwt_sys_unmap_pages(pages, size);
}

/* clang-format off */
MAY_GIVE_NULL(char *, hwt_sys_take_stack, (void), ())
MAY_GIVE_NULL(void *, malloc, (size_t size), (size))
MAY_GIVE_NULL(void *, calloc, (size_t count, size_t size), (count, size))
MAY_GIVE_NULL(void *, realloc, (void *memory, size_t size), (memory, size))
MAY_GIVE_NULL(char *, strdup, (const char *text), (text))
MAY_GIVE_NULL(void *, tsearch, (const void *key, void **root, comparer *compare), (key, root, compare))
MAY_GIVE_NULL(FILE *, fopencookie, (void *cookie, const char *mode, cookie_io_functions_t io), (cookie, mode, io))
MAY_GIVE_NULL(FILE *, fdopen, (int descriptor, const char *mode), (descriptor, mode))
MAY_GIVE_NULL(locale_t, newlocale, (int mask, const char *name, locale_t base), (mask, name, base))
MAY_GIVE_NULL(json_object *, json_object_new_object, (void), ())
MAY_GIVE_NULL(json_object *, json_object_new_array, (void), ())
MAY_GIVE_NULL(json_object *, json_object_new_string, (const char *text), (text))
MAY_GIVE_NULL(json_object *, json_object_new_uint64, (uint64_t number), (number))
MAY_GIVE_NULL(json_object *, json_object_new_double_s, (double number, const char *text), (number, text))
MAY_GIVE_NULL(json_tokener *, json_tokener_new_ex, (int depth), (depth))
MAY_GIVE_NULL(char *, hwt_sys_shared_at, (struct mapping *mapping, size_t offset), (mapping, offset))
MAY_GIVE_ERRNO(hwt_sys_perf_set_period, (int descriptor, uint64_t period), (descriptor, period))
MAY_GIVE_ERRNO(hwt_sys_fault_twice, (void), ())
MAY_GIVE_ERRNO(hwt_sys_usage, (enum usage_of whom, struct usage *usage), (whom, usage))
MAY_GIVE_ERRNO(hwt_sys_usage_of_thread, (const struct thread_usage_source *of, struct usage *usage), (of, usage))
MAY_GIVE_ERRNO(hwt_sys_set_environment, (const char *name, const char *value), (name, value))
MAY_GIVE_ERRNO(hwt_sys_map_shared, (size_t size, struct mapping *mapping), (size, mapping))
MAY_GIVE_ERRNO(hwt_sys_read_file, (const char *path, size_t most, char **bytes, size_t *size), (path, most, bytes, size))
MAY_GIVE_ERRNO(hwt_sys_write_file, (const char *path, const struct clash_rule *rule, file_writer *write, const void *what), (path, rule, write, what))
MAY_GIVE_ERRNO(hwt_sys_open_to_read, (const char *path, size_t most, FILE **stream), (path, most, stream))
MAY_GIVE_ERRNO(hwt_sys_open_stream, (const char *path, FILE **stream), (path, stream))
MAY_GIVE_ERRNO(hwt_sys_open_to_write, (const char *path), (path))
MAY_GIVE_ERRNO(hwt_sys_write_stream, (FILE *stream, const char *bytes, size_t size), (stream, bytes, size))
MAY_GIVE_ERRNO(hwt_sys_check_writable, (const char *path), (path))
MAY_GIVE_ERRNO(hwt_sys_make_scratch_directory, (struct pool *pool, const char **path), (pool, path))
MAY_GIVE_ERRNO(hwt_sys_spawn, (char *const *arguments, const struct surroundings *around), (arguments, around))
/* clang-format on */
