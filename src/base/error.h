/* Filling in the caller's hwtally_error, and reading its size-prefixed structs. */
#ifndef HWT_BASE_ERROR_H
#define HWT_BASE_ERROR_H

#include "base/compiler.h"
#include "hwtally.h"

#include <errno.h>

/* `error` may be NULL. */
void hwt_error_set(hwtally_error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);

/* strerror without the translation, for which glibc may call malloc. */
const char *hwt_error_text(int code);

/* Fills in the error and gives the negative errno. `code` is evaluated twice. */
#define FAIL(error, code, ...) (hwt_error_set(error, code, __VA_ARGS__), -(code))
#define OUT_OF_MEMORY(error) FAIL(error, ENOMEM, "out of memory")

/* Copies a caller's size-prefixed struct, which may be NULL, older or newer than ours, over a zeroed `ours`.
 */
int hwt_copy_options(void *ours, size_t our_size, const void *theirs, hwtally_error *error);

#endif
