/* Where one event of a list ends. It needs nothing from Linux, so that every platform splits a list alike. */
#ifndef HWT_EVENT_LENGTH_H
#define HWT_EVENT_LENGTH_H

#include "base/text.h"

/* A comma between a PMU's two slashes separates terms, not events. A breakpoint's slash stands alone. */
static inline size_t hwt_event_length(const char *text)
{
    bool breakpoint = hwt_after(text, "mem:") != nullptr;
    bool in_terms = false;
    size_t length = 0;

    for (; text[length] && (in_terms || !strchr(",{}\r\n", text[length])); length++)
        if (text[length] == '/' && !breakpoint)
            in_terms = !in_terms;
    return length;
}

#endif
