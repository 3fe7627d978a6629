/* The mutexes are in the page that a fork wipes, so a child finds them free, whichever thread held them. */
#include "region/lock.h"

#include "sys/fork.h"

/* Raised before a lock is taken and lowered after its release, so a signal handler never misses one. */
static THREAD_LOCAL unsigned locks_held;

static pthread_mutex_t *mutex_of(enum region_lock lock)
{
    struct wiped_by_fork *process = hwt_sys_wiped_by_fork();
    return lock == SESSION_LOCK ? &process->session_lock : &process->recording_lock;
}

bool hwt_has_locks(void)
{
    return hwt_sys_wiped_by_fork() != nullptr;
}

void hwt_lock(enum region_lock lock)
{
    locks_held++;
    pthread_mutex_lock(mutex_of(lock));
}

void hwt_unlock(enum region_lock lock)
{
    pthread_mutex_unlock(mutex_of(lock));
    locks_held--;
}

bool hwt_holds_a_lock(void)
{
    return locks_held > 0;
}
