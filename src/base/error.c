/* Formats error messages into the caller's buffer, and checks the size of option structs. */
#include "base/error.h"

#include <stdarg.h>
#include <string.h>

/* No option struct will grow this large, so a greater `size` means that the caller did not set it. */
enum { LARGEST_OPTIONS = 4096 };

void hwt_error_set(hwtally_error *error, int code, const char *format, ...)
{
    if (!error)
        return;

    /* The arguments may point into the old message, so the new one is built in a copy. */
    hwtally_error fresh = {.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
}

const char *hwt_error_text(int code)
{
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 32
    const char *text = strerrordesc_np(code);
    return text ? text : "unknown error";
#else
    return strerror(code);
#endif
}

int hwt_copy_options(void *ours, size_t our_size, const void *theirs, hwtally_error *error)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return 0;

    size_t their_size = *(const size_t *)theirs;
    if (their_size < sizeof(size_t) || their_size > LARGEST_OPTIONS)
        return FAIL(error, EINVAL, "the options' `size` must be set to the size of the struct");

    /* A newer struct is accepted as long as the fields that we lack are zero, which is their default. */
    const char *their_bytes = theirs;
    for (size_t i = our_size; i < their_size; i++)
        if (their_bytes[i])
            return FAIL(error, E2BIG,
                        "the options set a field that hwtally " HWTALLY_VERSION " does not know");

    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return 0;
}
