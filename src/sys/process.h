/* Facts about the calling process and thread. */
#ifndef HWT_SYS_PROCESS_H
#define HWT_SYS_PROCESS_H

#include "base/compiler.h"

int hwt_sys_process_id(void);
int hwt_sys_thread_id(void);
void hwt_sys_thread_name(char name[16]);
uint64_t hwt_sys_descriptor_limit(void);
/* The number that the next descriptor would get, all below it being in use; the limit if there is none left.
 */
uint64_t hwt_sys_next_descriptor(void);
/* False once the process or thread has exited, even if nobody has waited for it yet. */
bool hwt_sys_task_is_alive(int id);
bool hwt_sys_has_other_threads(void);

/* NULL if the variable is unset or empty, and always in a setuid, setgid or file-capability program. */
const char *hwt_sys_environment(const char *name);

int hwt_sys_set_environment(const char *name, const char *value);

/* Takes two page faults and nothing else. */
int hwt_sys_fault_twice(void);

/* A word that reads as 0 in a forked child, however the child was made. NULL if there is no memory. */
uint64_t *hwt_sys_word_wiped_by_fork(void);

/* Closes descriptors whose close is slow on a short-lived thread that takes no signals. Frees the array. */
void hwt_sys_close_in_background(int *descriptors_then_minus_one);

#endif
