#include "base/error.h"

#include <stdarg.h>
#include <string.h>

void hwt_error_set(hwtally_error *error, int code, const char *format, ...)
{
    if (!error)
        return;
    /* The arguments may point into the old message. */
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
    if (their_size < sizeof(size_t) || their_size > 4096)
        return FAIL(error, EINVAL, "the options' `size` must be set to the size of the struct");
    for (size_t i = our_size; i < their_size; i++)
        if (((const char *)theirs)[i])
            return FAIL(error, E2BIG,
                        "the options set a field that hwtally " HWTALLY_VERSION " does not know");
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return 0;
}
