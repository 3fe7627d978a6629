/* Handing a descriptor to any process that knows a secret, whatever its user, root or pid namespace. It goes
 * over a socket with an abstract name, which leaves no file. Failures are negative errnos. */
#ifndef HWT_SYS_HANDOVER_H
#define HWT_SYS_HANDOVER_H

#include "base/compiler.h"

struct ticket {
    uint64_t name; /* of the socket, which anyone can see */
    uint64_t secret[2];
};

/* Fills in the ticket, and starts a thread that answers requests until the offer is withdrawn. Only the
 * hwtally command may call it, and there is one offer at a time. */
int hwt_sys_offer_descriptor(int descriptor, struct ticket *ticket);
/* Does nothing if there is no offer. */
void hwt_sys_withdraw_offer(void);

/* Gives a new descriptor, which is closed on exec. */
int hwt_sys_ask_for_descriptor(const struct ticket *ticket);

#endif
