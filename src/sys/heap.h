/* The state of malloc, which decides where the next blocks lie and how many instructions they take. */
#ifndef HWT_SYS_HEAP_H
#define HWT_SYS_HEAP_H

/* Makes it the same whatever the process has allocated and freed so far, at the price of memory that is never
 * freed. It does nothing to an allocator other than glibc's. */
void hwt_sys_level_heap(void);

#endif
