/* What the life of the process needs of the session. */
#ifndef HWT_REGION_SESSION_H
#define HWT_REGION_SESSION_H

/* With the session lock: puts the total of an open session in the ledger. */
int hwt_session_close(void);
/* In a forked child: lets go of the parent's counters. */
void hwt_session_after_fork(void);

#endif
