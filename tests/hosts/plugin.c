/* A plugin with markers, for plugin_host. */
#include "workload.h"

#include <hwtally.h>

void work(const char *name);
void open_and_close(const char *events);

void work(const char *name)
{
    HWTALLY_REGION(name);
    take_faults(100);
}

void open_and_close(const char *events)
{
    hwtally_close(hwtally_open(events, HWTALLY_THREAD, nullptr));
}
