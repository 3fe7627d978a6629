/* The library's share of the host's file descriptors. */
#ifndef HWT_PLAN_DESCRIPTORS_H
#define HWT_PLAN_DESCRIPTORS_H

#include "base/error.h"

/* Fails with a message that names the limit and the need. `most` caps all that the library holds; 0 is half
 * of the process's limit. */
int hwt_reserve_descriptors(size_t count, size_t most, hwtally_error *error);
void hwt_release_descriptors(size_t count);

/* For errors that say nothing about an event, but that the process has run out of something. */
bool hwt_is_shortage(int negative_errno);
int hwt_explain_shortage(int negative_errno, size_t needed, hwtally_error *error);

#endif
