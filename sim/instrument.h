/* Adding the counting to a block of the program's code, when Valgrind translates it. */
#ifndef SIM_INSTRUMENT_H
#define SIM_INSTRUMENT_H

#include "core.h"

/* The arguments are those that Valgrind gives every tool. */
IRSB *sim_instrument(VgCallbackClosure *closure, IRSB *original, const VexGuestLayout *layout,
                     const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                     IRType host_word);

#endif
