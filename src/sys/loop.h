/* A loop of known length: the truth that counters are tried against. */
#ifndef HWT_SYS_LOOP_H
#define HWT_SYS_LOOP_H

#include "base/compiler.h"

/* 0 on a CPU for which the loop is not written in assembly, and whose length is therefore not known. */
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
enum { LOOP_INSTRUCTIONS_PER_ROUND = 2 };
#else
enum { LOOP_INSTRUCTIONS_PER_ROUND = 0 };
#endif

/* `rounds` is at least 1. */
void hwt_sys_loop(unsigned long rounds);

#endif
