/* libpfm 4.13 gives some of Intel's events from Ice Lake on the code of another event. These are the ones
 * found by comparing its tables with Intel's own. A row applies only to the wrong code, so a mended libpfm4
 * is left alone. */
#include "event/vendor_codes.h"

enum { EVENT_AND_UNIT_MASK = 0xffff };

static const struct correction {
    const char *event;
    const char *unit_mask;
    uint16_t wrong;
    uint16_t right;
    uint8_t config1; /* for the events that also need the front-end register set */
} corrections[] = {
    {"TOPDOWN", "BACKEND_BOUND_SLOTS", 0x0200, 0x02a4, 0},
    {"TOPDOWN", "BAD_SPEC_SLOTS", 0x0400, 0x04a4, 0},
    {"TOPDOWN", "BR_MISPREDICT_SLOTS", 0x0800, 0x08a4, 0},
    {"TOPDOWN", "MEMORY_BOUND_SLOTS", 0x1000, 0x10a4, 0},
    {"MEM_LOAD_MISC_RETIRED", "", 0x04c4, 0x04d4, 0},
    {"MEM_TRANS_RETIRED", "STORE_SAMPLE", 0x03cd, 0x02cd, 0},
    {"INT_MISC", "UNKNOWN_BRANCH_CYCLES", 0x07ad, 0x40ad, 7},
    {"UOPS_RETIRED", "MS", 0x08c2, 0x04c2, 8},
};

void hwt_correct_vendor_code(const char *event, const char *text, struct encoding *encoding)
{
    for (const struct correction *row = corrections; row < corrections + LENGTH(corrections); row++) {
        if ((encoding->config[0] & EVENT_AND_UNIT_MASK) != row->wrong || !hwt_same_word(event, row->event) ||
            !strcasestr(text, row->unit_mask))
            continue;

        encoding->config[0] += (uint64_t)row->right - row->wrong;
        if (row->config1)
            encoding->config[1] = row->config1;
        return;
    }
}
