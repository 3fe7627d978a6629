/* Filling in the caller's hwtally_error, and reading its size-prefixed structs. */
#ifndef HWT_BASE_ERROR_H
#define HWT_BASE_ERROR_H

#include "base/compiler.h"
#include "hwtally.h"

#include <errno.h>

/* `error` may be nullptr. */
void hwt_error_set(hwtally_error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);

/* strerror without the translation, for which glibc may call malloc. */
const char *hwt_error_text(int code);

/* Fills in the error and gives the negative errno. `code` is evaluated twice. */
#define FAIL(error, code, ...) (hwt_error_set(error, code, __VA_ARGS__), -(code))
#define OUT_OF_MEMORY(error) FAIL(error, ENOMEM, "out of memory")

/* Zeroes `ours` and copies the caller's size-prefixed struct over it. That struct may be nullptr, or come
 * from an older or a newer version of the header. */
int hwt_copy_options(void *ours, size_t our_size, const void *theirs, hwtally_error *error);

#endif
