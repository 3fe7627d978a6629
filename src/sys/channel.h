/* A two-way stream of bytes between this process and a program that it starts. */
#ifndef HWT_SYS_CHANNEL_H
#define HWT_SYS_CHANNEL_H

#include "base/compiler.h"

/* Only `*theirs` is left open by an exec, so close it once the program has started. Gives 0 or a negative
 * errno. */
int hwt_sys_open_channel(int *ours, int *theirs);
/* For the program: false if the descriptor is no such end. Programs that it starts do not get it. */
bool hwt_sys_adopt_channel(int channel);
void hwt_sys_close_channel(int channel);

/* All of the bytes, or false, as when the other end has gone. */
bool hwt_sys_send(int channel, const void *bytes, size_t length);
bool hwt_sys_receive(int channel, void *bytes, size_t length);

#endif
