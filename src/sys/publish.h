/* Putting a file in its place whole. It is written without a name and then renamed, so that neither a failure
 * nor a kill leaves a part of it, or costs the old one. Failures are negative errnos. */
#ifndef HWT_SYS_PUBLISH_H
#define HWT_SYS_PUBLISH_H

#include "sys/ancestry.h"
#include "sys/storage.h"

/* What becomes of a file that has the name already. */
struct clash_rule {
    enum {
        REPLACE_OLD,
        MOVE_OLD_ASIDE, /* if it is of the same run, to NAME.PID.ENDING; otherwise it is replaced */
        NUMBER_NEW      /* the new one becomes NAME.2.ENDING, or the first such name that is free */
    } action;
    struct run run; /* these two are for MOVE_OLD_ASIDE */
    int pid;        /* whose file the new one is */
};

/* Has `write` produce the file. If hwt_sys_is_written_in_place is true of the path, it writes straight to the
 * path and nothing is renamed. */
int hwt_sys_write_file(const char *path, const struct clash_rule *rule, file_writer *write,
                       const void *context);
/* 0 if hwt_sys_write_file is likely to succeed for this path. Changes nothing. */
int hwt_sys_check_writable(const char *path);

/* "report.json" becomes "report.NUMBER.json", which keeps its format. */
const char *hwt_numbered_path(struct pool *pool, const char *path, unsigned number);
/* Creates an empty file at the path, or else at the first free one that is numbered from 2, and moves `*path`
 * there. Gives that number, or 1 for the path itself. */
int hwt_sys_claim_free_name(struct pool *pool, const char **path);

#endif
