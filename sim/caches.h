/* The model of the caches: 32 KiB and 8 ways each for instructions and data, and a last level of 8 MiB and 16
 * ways. All replace the least recently used line, and a write brings its line in. An access that spans two
 * lines is one miss if either of them is. */
#ifndef SIM_CACHES_H
#define SIM_CACHES_H

#include "core.h"

enum { LINE_BITS = 6, LINE_BYTES = 1 << LINE_BITS };

/* Translated code writes these down, and the model works through them later, in a tight loop. */
struct access {
    Addr address;
    UWord details; /* from sim_access_details */
};

UWord sim_access_details(bool is_write, Int size);

/* Adds their costs to sim_recent. There must be no more than this. */
enum { MOST_ACCESSES = 4095 };
void sim_simulate_accesses(const struct access *first, const struct access *end);

/* One line of code. Its address is known when a block is translated, so the block itself can see whether it
 * is cached, and mark it as used. */
enum { CODE_LINE_ALIGNMENT = 64 };
constexpr UWord NOT_CACHED = ~(UWord)0;

struct code_line {
    struct code_line *next_in_table; /* these two make it a VgHashNode */
    UWord number;
    UWord absence;               /* 0 or NOT_CACHED */
    ULong last_used;             /* sim_instructions at that time */
    struct code_line *following; /* the next line in memory, if some block runs on into it */
};

/* The first of the lines that hold those bytes. It lasts for as long as the process. */
struct code_line *sim_code_lines(Addr first_byte, Addr last_byte);
/* Brings in a block's lines, and adds any misses to sim_recent. */
void sim_simulate_fetch(struct code_line *line, UWord count, bool first_instruction_spans_lines);

/* Empties the caches. */
void sim_caches_forget(void);

#endif
