/* Nearly every access hits in level 1, so that case has no search and no branch that the real CPU could guess
 * wrong: a table says where each line was last seen, and a time stamp keeps the order of use. */
#include "caches.h"

#include <pub_tool_hashtable.h>

enum { L1_WAYS = 8, L1_SETS = 64, L1_LINES = L1_WAYS * L1_SETS, LL_WAYS = 16, LL_SETS = 8192 };

/* ---- The last level ---- */

/* The lines of each set, the most recently used first. No program can use line 0, so it means none. */
static UWord last_level[LL_SETS][LL_WAYS];

ALWAYS_INLINE bool misses_last_level(UWord line)
{
    UWord *set = last_level[line % LL_SETS];
    UWord displaced = line;

    for (int way = 0; way < LL_WAYS; way++) {
        UWord found = set[way];
        set[way] = displaced;
        if (found == line)
            return false;
        displaced = found;
    }
    return true;
}

/* For an access that has missed in level 1. `cost` is that of such a miss. */
ALWAYS_INLINE void count_miss(enum cost cost, UWord first_line, UWord last_line)
{
    bool missed = misses_last_level(first_line);
    if (last_line != first_line)
        missed |= misses_last_level(last_line);

    sim_recent.costs[cost]++;
    sim_recent.costs[cost + COST_LL_FETCH_MISSES - COST_L1_FETCH_MISSES] += missed;
}

/* ---- Data ---- */

enum { HINTS = 1 << 14 };

/* An access's details are its size less one, and a bit for a write. That bit is high enough that the details
 * of a whole queue add up to the number of writes. */
enum { WRITE_SHIFT = 20 };

static struct {
    UWord lines[L1_LINES];
    ULong last_used[L1_LINES];
    UShort hints[HINTS]; /* by the low bits of a line: where the last one with those bits went */
    ULong now;           /* in steps of L1_WAYS */
} data;

UWord sim_access_details(bool is_write, Int size)
{
    /* Saving all of the registers is one very large access. Only its start is modelled. */
    UWord extent = size < LINE_BYTES ? (UWord)size - 1 : LINE_BYTES - 1;
    return (UWord)is_write << WRITE_SHIFT | extent;
}

ALWAYS_INLINE ULong lesser(ULong one, ULong other)
{
    return one < other ? one : other;
}

/* NOLINTBEGIN(clang-analyzer-security.ArrayBound): it loses the bounds of a remainder that is multiplied */
/* The times are multiples of L1_WAYS, which leaves their low bits to carry the way. */
ALWAYS_INLINE UWord least_recently_used(const ULong last_used[L1_WAYS])
{
    ULong least[L1_WAYS];
#pragma GCC unroll 8
    for (UWord way = 0; way < L1_WAYS; way++)
        least[way] = last_used[way] + way;

    return lesser(lesser(lesser(least[0], least[1]), lesser(least[2], least[3])),
                  lesser(lesser(least[4], least[5]), lesser(least[6], least[7]))) %
           L1_WAYS;
}

/* Where the line is, or L1_LINES. If its hint has been taken over, it was by a line of the same set that was
 * used later, and that would be the later to go. So the set is searched only while that one is there. */
ALWAYS_INLINE UWord find_data(UWord line, UWord first_way)
{
    UWord hinted = data.hints[line % HINTS];
    if (data.lines[hinted] == line)
        return hinted;
    if (LIKELY(data.lines[hinted] % HINTS != line % HINTS))
        return L1_LINES;

    for (UWord way = first_way; way < first_way + L1_WAYS; way++)
        if (data.lines[way] == line)
            return way;
    return L1_LINES;
}

ALWAYS_INLINE bool misses_data(UWord line, ULong now)
{
    UWord first_way = line % L1_SETS * L1_WAYS;
    UWord way = find_data(line, first_way);
    bool missed = way == L1_LINES;
    if (missed)
        way = first_way + least_recently_used(&data.last_used[first_way]);

    data.lines[way] = line;
    data.last_used[way] = now;
    data.hints[line % HINTS] = (UShort)way;
    return missed;
}
/* NOLINTEND(clang-analyzer-security.ArrayBound) */

static OUT_OF_LINE void simulate_in_full(const struct access *access, ULong now)
{
    UWord first = access->address >> LINE_BITS;
    UWord last = (access->address + (UChar)access->details) >> LINE_BITS;

    bool missed = misses_data(first, now);
    if (last != first)
        missed |= misses_data(last, now);
    if (missed)
        count_miss(COST_L1_READ_MISSES + (enum cost)(access->details >> WRITE_SHIFT), first, last);
}

void sim_simulate_accesses(const struct access *first, const struct access *end)
{
    static_assert(MOST_ACCESSES * LINE_BYTES < 1 << WRITE_SHIFT, "sizes do not add up to a write");
    ULong now = data.now;
    UWord sum_of_details = 0;

#pragma GCC unroll 4
    for (const struct access *access = first; access < end; access++) {
        sum_of_details += access->details;
        now += L1_WAYS;

        /* If the access spans two lines, the hint is for the first and so cannot match. */
        UWord way = data.hints[(access->address >> LINE_BITS) % HINTS];
        if (LIKELY(data.lines[way] == (access->address + (UChar)access->details) >> LINE_BITS))
            data.last_used[way] = now;
        else
            simulate_in_full(access, now);
    }

    data.now = now;
    UWord writes = sum_of_details >> WRITE_SHIFT;
    sim_recent.costs[COST_WRITES] += writes;
    sim_recent.costs[COST_READS] += (UWord)(end - first) - writes;
}

/* ---- Instructions ---- */

static VgHashTable *code_lines;
static struct code_line *cached_code[L1_SETS][L1_WAYS];

static struct code_line *code_line(UWord number)
{
    if (!code_lines)
        code_lines = VG_(HT_construct)("hwtally.lines");
    struct code_line *line = VG_(HT_lookup)(code_lines, number);
    if (line)
        return line;

    Addr memory = (Addr)VG_(malloc)("hwtally.line", sizeof *line + CODE_LINE_ALIGNMENT);
    line = (struct code_line *)VG_ROUNDUP(memory, CODE_LINE_ALIGNMENT);
    *line = (struct code_line){.number = number, .absence = NOT_CACHED};
    VG_(HT_add_node)(code_lines, line);
    return line;
}

struct code_line *sim_code_lines(Addr first_byte, Addr last_byte)
{
    struct code_line *first = code_line(first_byte >> LINE_BITS);
    for (struct code_line *line = first; line->number < last_byte >> LINE_BITS; line = line->following)
        line->following = code_line(line->number + 1);
    return first;
}

static bool misses_code(struct code_line *line)
{
    if (line->absence != NOT_CACHED)
        return false;

    struct code_line **set = cached_code[line->number % L1_SETS];
    ULong last_used[L1_WAYS];
    for (UWord way = 0; way < L1_WAYS; way++)
        last_used[way] = set[way] ? set[way]->last_used * L1_WAYS : 0;

    struct code_line **place = &set[least_recently_used(last_used)];
    if (*place)
        (*place)->absence = NOT_CACHED;
    *place = line;
    line->absence = 0;
    line->last_used = sim_instructions + 1;
    return true;
}

void sim_simulate_fetch(struct code_line *line, UWord count, bool first_instruction_spans_lines)
{
    if (first_instruction_spans_lines) {
        bool missed = misses_code(line);
        missed |= misses_code(line->following);
        if (missed)
            count_miss(COST_L1_FETCH_MISSES, line->number, line->number + 1);
    }

    for (; count > 0; count--, line = line->following)
        if (misses_code(line))
            count_miss(COST_L1_FETCH_MISSES, line->number, line->number);
}

void sim_caches_forget(void)
{
    for (UWord set = 0; set < L1_SETS; set++)
        for (UWord way = 0; way < L1_WAYS; way++)
            if (cached_code[set][way])
                cached_code[set][way]->absence = NOT_CACHED;

    VG_(memset)(cached_code, 0, sizeof cached_code);
    VG_(memset)(&data, 0, sizeof data);
    VG_(memset)(last_level, 0, sizeof last_level);
}
