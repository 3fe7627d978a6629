/* Nearly every access hits in level 1, so that case has no search and no branch that the real CPU could guess
 * wrong: a table says where each line was last seen, and a time stamp keeps the order of use. */
#include "caches.h"

enum { L1_WAYS = 8, L1_SETS = 64, L1_LINES = L1_WAYS * L1_SETS, LL_WAYS = 16, LL_SETS = 8192 };
enum { HINTS = 1 << 14 };

/* An access's details. The first two fields are 0 or 1, and are wide enough to add up over a whole queue. The
 * bit of a fetch falls out of the sum, and the last field is the size less one. */
enum { READ_SHIFT = 0, WRITE_SHIFT = 12, COUNT_MASK = 0xfff, FETCH_SHIFT = 24, EXTENT_SHIFT = 25 };
_Static_assert((int)MOST_ACCESSES <= (int)COUNT_MASK, "a queue's reads and writes fit their fields");

struct access sim_accesses[MOST_ACCESSES];
struct access *sim_next_access = sim_accesses;

/* A line in either level 1 cache is known by a key: twice its number, plus 1 for instructions. */
static struct {
    UWord keys[2 * L1_LINES];
    ULong last_used[2 * L1_LINES];
    UShort
        hints[HINTS]; /* by the low bits of a key: its index in the other two, unless that is out of date */
    ULong now;
} level_1;

/* The lines of each set, the most recently used first. */
static UWord last_level[LL_SETS][LL_WAYS];

UWord sim_access_details(enum access_kind kind, UInt size)
{
    static const UInt shifts[] = {
        [ACCESS_FETCH] = FETCH_SHIFT, [ACCESS_READ] = READ_SHIFT, [ACCESS_WRITE] = WRITE_SHIFT};

    /* Saving all of the registers is one very large access. Only its start is modelled. */
    UWord extent = size < LINE_BYTES ? size - 1 : LINE_BYTES - 1;
    return (UWord)1 << shifts[kind] | extent << EXTENT_SHIFT;
}

static enum access_kind kind_of(UWord details)
{
    if (details >> FETCH_SHIFT & 1)
        return ACCESS_FETCH;
    return details >> READ_SHIFT & 1 ? ACCESS_READ : ACCESS_WRITE;
}

static UWord key_of(Addr address, UWord details)
{
    return (address >> LINE_BITS) * 2 + (details >> FETCH_SHIFT & 1);
}

static bool misses_level_1(UWord key, ULong now)
{
    UWord first = key % (2 * L1_SETS) * L1_WAYS;
    UWord chosen = first;
    ULong oldest = ~0ULL;

    /* The line itself if it is there, and otherwise the least recently used. */
    for (UWord way = first; way < first + L1_WAYS; way++) {
        ULong used = level_1.keys[way] == key ? 0 : level_1.last_used[way] + 1;
        chosen = used < oldest ? way : chosen;
        oldest = used < oldest ? used : oldest;
    }

    level_1.keys[chosen] = key;
    level_1.last_used[chosen] = now;
    level_1.hints[key % HINTS] = (UShort)chosen;
    return oldest != 0;
}

static bool misses_last_level(UWord line)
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

/* An access that spans two lines is one miss if either of them is. */
static OUT_OF_LINE void simulate_in_full(const struct access *access, ULong now)
{
    UWord first = key_of(access->address, access->details);
    UWord last = key_of(access->address + (access->details >> EXTENT_SHIFT), access->details);

    bool missed = misses_level_1(first, now);
    if (last != first)
        missed |= misses_level_1(last, now);
    if (!missed)
        return;
    enum access_kind kind = kind_of(access->details);
    sim_recent.costs[COST_L1_FETCH_MISSES + kind]++;

    missed = misses_last_level(first / 2);
    if (last != first)
        missed |= misses_last_level(last / 2);
    sim_recent.costs[COST_LL_FETCH_MISSES + kind] += missed;
}

void sim_caches_drain(void)
{
    ULong now = level_1.now;
    UWord sum_of_details = 0;

    for (const struct access *access = sim_accesses, *end = sim_next_access; access < end; access++) {
        UWord details = access->details;
        UWord key = key_of(access->address, details);
        UWord way = level_1.hints[key % HINTS];
        bool is_in_one_line = access->address % LINE_BYTES + (details >> EXTENT_SHIFT) < LINE_BYTES;

        sum_of_details += details;
        now++;
        if (LIKELY(level_1.keys[way] == key && is_in_one_line))
            level_1.last_used[way] = now;
        else
            simulate_in_full(access, now);
    }

    level_1.now = now;
    sim_recent.costs[COST_READS] += sum_of_details >> READ_SHIFT & COUNT_MASK;
    sim_recent.costs[COST_WRITES] += sum_of_details >> WRITE_SHIFT & COUNT_MASK;
    sim_next_access = sim_accesses;
}

/* Line 0 stands for none, since no program can use it. */
void sim_caches_forget(void)
{
    VG_(memset)(&level_1, 0, sizeof level_1);
    VG_(memset)(last_level, 0, sizeof last_level);
}
