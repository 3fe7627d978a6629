/* The auxiliary vector says where the executable's program headers are, and those say where its segments are.
 */
#include "sys/executable.h"

#include <link.h>
#include <sys/auxv.h>

struct address_range hwt_sys_read_only_part(void)
{
    const ElfW(Phdr) *headers = (const void *)getauxval(AT_PHDR); // NOLINT(performance-no-int-to-ptr)
    size_t count = headers ? getauxval(AT_PHNUM) : 0;
    uintptr_t page_size = getauxval(AT_PAGESZ);

    /* A static executable has no header for its headers, so where it was loaded is not known. */
    if (count == 0 || headers[0].p_type != PT_PHDR)
        return (struct address_range){};
    uintptr_t load_bias = (uintptr_t)headers - headers[0].p_vaddr;

    /* Something else could be mapped into a gap between two segments, so a gap ends the range too. */
    struct address_range range = {};
    for (const ElfW(Phdr) *header = headers; header < headers + count; header++) {
        if (header->p_type != PT_LOAD)
            continue;

        uintptr_t start = load_bias + header->p_vaddr;
        bool follows_a_gap = range.size && start / page_size > (range.start + range.size - 1) / page_size + 1;
        if ((header->p_flags & PF_W) || follows_a_gap)
            break;

        if (range.size == 0)
            range.start = start;
        range.size = start + header->p_memsz - range.start;
    }
    return range;
}
