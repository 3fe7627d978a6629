/* Marks a region of 100 faults at each point where a program can run code of its own. It uses nothing of the
 * library but markers, so a static link pulls in no more than they need. */
#include "workload.h"

#include <hwtally.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_key_t key;

static void work(const char *name)
{
    HWTALLY_REGION(name);
    take_faults(100);
}

/* With the static library, this comes before the library's own. */
__attribute__((constructor(101))) static void construct(void)
{
    work("constructor");
}

__attribute__((destructor)) static void destruct(void)
{
    work("destructor");
}

static void at_exit(void)
{
    work("atexit");
}

static void destroy_value(void *)
{
    work("thread");
}

static void *run_thread(void *value)
{
    work("thread");
    pthread_setspecific(key, value);
    return nullptr;
}

int main(void)
{
    atexit(at_exit);
    work("main");
    pthread_key_create(&key, destroy_value);
    for (int i = 0; i < 5; i++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, run_thread, &key);
        pthread_join(thread, nullptr);
    }
    return 0;
}
