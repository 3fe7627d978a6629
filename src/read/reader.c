/* Calling a list of readers in order. */
#include "read/reader.h"

THREAD_LOCAL uint64_t hwt_thread_token;

void hwt_read_forwards(struct reader_list list, struct destination to, uint64_t now)
{
    for (size_t i = 0; i < list.count; i++)
        list.items[i]->way->add(list.items[i], to, now);
}

void hwt_read_nested(struct reader_list list, struct destination to, uint64_t now)
{
    if (to.edge == EDGE_OPENING) {
        hwt_read_forwards(list, to, now);
        return;
    }

    for (size_t i = list.count; i-- > 0;)
        list.items[i]->way->add(list.items[i], to, now);
}
