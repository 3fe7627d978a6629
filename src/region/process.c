/* A fork shows as a new mark in the page that it wipes, and a vfork as a new pid with the old mark. */
#include "region/process.h"

#include "region/session_total.h"
#include "region/thread_list.h"
#include "sys/fork.h"
#include "sys/process.h"

/* The process that the library's state describes. */
static struct {
    uint64_t mark; /* 0 before the first check */
    int pid;
    bool is_exiting;
} process;

/* The descriptors are closed at once, so that a child has none of its parent's counters. */
static void after_fork(void)
{
    hwt_thread_list_after_fork();
    if (hwt_recording)
        hwt_recording_after_fork(hwt_recording);
    hwt_session_total_after_fork();
}

int hwt_process_check(void)
{
    uint64_t mark = LOAD(hwt_sys_wiped_by_fork()->mark);
    if (process.mark != mark) {
        if (process.mark)
            after_fork();
        process.mark = mark;
        process.pid = hwt_sys_process_id();
    }

    /* The child of a vfork has its parent's memory, but descriptors and counters of its own. */
    if (process.pid != hwt_sys_process_id())
        return -ECHILD;
    return process.is_exiting ? -ESHUTDOWN : 0;
}

void hwt_process_set_exiting(void)
{
    STORE(process.is_exiting, true);
}

bool hwt_process_is_exiting(void)
{
    return LOAD(process.is_exiting);
}
