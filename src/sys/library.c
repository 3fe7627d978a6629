/* Opens a library with dlopen, and fills in the caller's pointers with dlsym. */
#include "sys/library.h"

#include <dlfcn.h>
#include <string.h>

bool hwt_sys_load_library(const char *name, const struct symbol *symbols, size_t count)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return false;

    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address)
            return false;
        memcpy(symbols[i].pointer_address, &address, sizeof address);
    }
    return true;
}
