/* Facts about the calling process and thread. */
#ifndef HWT_SYS_PROCESS_H
#define HWT_SYS_PROCESS_H

#include "base/compiler.h"

#include <signal.h>

int hwt_sys_process_id(void);
int hwt_sys_thread_id(void);
/* The CPU that the calling thread is on, or -1. It leaves errno alone. */
int hwt_sys_cpu(void);
void hwt_sys_thread_name(char name[16]);
/* The effective user id. */
int hwt_sys_user_id(void);

/* The hwtally command calls this to say that the process is its own. There is then no host program whose
 * descriptors, prctl calls or time to exit need care, and hwt_sys_has_host gives false. */
void hwt_sys_claim_process(void);
bool hwt_sys_has_host(void);
bool hwt_sys_under_valgrind(void);

/* True if this process has a thread with that id. */
bool hwt_sys_thread_exists(int id);
/* False once the process or thread has exited, even if nobody has waited for it yet. */
bool hwt_sys_task_is_alive(int id);
bool hwt_sys_has_other_threads(void);

/* nullptr if the variable is unset or empty, and always in a setuid, setgid or file-capability program. */
const char *hwt_sys_environment(const char *name);

/* For the command alone: a host's other threads may be reading the environment. */
int hwt_sys_set_environment(const char *name, const char *value);

/* False until libc has been initialised. */
bool hwt_sys_has_environment(void);

/* Blocks them in the calling thread, and so in any task that it starts. Gives the mask to go back to. */
sigset_t hwt_sys_block_all_signals(void);

void hwt_sys_nap(unsigned microseconds);

/* Takes two page faults and nothing else. */
int hwt_sys_fault_twice(void);

#endif
