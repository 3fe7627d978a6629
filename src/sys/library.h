/* Loading a shared library on first need. It is never unloaded, since the host may use it too. */
#ifndef HWT_SYS_LIBRARY_H
#define HWT_SYS_LIBRARY_H

#include "base/compiler.h"

struct symbol {
    const char *name;
    void *pointer_address; /* of the pointer that is to hold the symbol's address */
};

/* True if the library and all of the symbols were found. */
bool hwt_sys_load_library(const char *name, const struct symbol *symbols, size_t count);

#endif
