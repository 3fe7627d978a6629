/* Numbers functions by name and object, in a hash table that all processes share without a lock. */
#include "functions.h"

/* By a function's number in the run. */
static ULong counters[SIM_MOST_FUNCTIONS];
static UInt counters_used;

static UInt hash_of(const HChar *text, UInt hash)
{
    for (; *text; text++)
        hash = (hash ^ (UChar)*text) * 16777619U; /* FNV-1a */
    return hash;
}

static bool is_named(UInt number, const HChar *name, const HChar *object)
{
    const HChar *text = sim_run->text + sim_run->functions[number].text;
    return VG_STREQ(text, name) && VG_STREQ(text + VG_(strlen)(name) + 1, object);
}

/* Gives its number, or 0 if there is no room. */
static UInt add_function(const HChar *name, const HChar *object)
{
    SizeT name_size = VG_(strlen)(name) + 1;
    SizeT size = name_size + VG_(strlen)(object) + 1;
    ULong text = FETCH_ADD(sim_run->text_length, size);
    if (text + size > SIM_TEXT_BYTES)
        return 0;
    ULong number = FETCH_ADD(sim_run->function_count, 1);
    if (number >= SIM_MOST_FUNCTIONS)
        return 0;

    VG_(strcpy)(sim_run->text + text, name);
    VG_(strcpy)(sim_run->text + text + name_size, object);
    sim_run->functions[number].text = text;
    return (UInt)number;
}

/* If two processes add at one bucket at once, one function is left out of the table, and is listed again when
 * it is next looked for. Whoever reads the list adds up equal names. */
static UInt number_of(const HChar *name, const HChar *object)
{
    for (UInt at = hash_of(name, hash_of(object, 2166136261U));; at++) {
        uint32_t *bucket = &sim_run->function_buckets[at % SIM_FUNCTION_BUCKETS];
        UInt number = LOAD_ACQUIRE(*bucket);
        if (number == 0) {
            number = add_function(name, object);
            STORE_RELEASE(*bucket, number);
            return number;
        }
        if (is_named(number, name, object))
            return number;
    }
}

/* Without its directory. Empty for code that a program made in memory. */
static const HChar *object_at(Addr address)
{
    const HChar *path = sim_file_at(address);
    return path ? VG_(basename)(path) : "";
}

ULong *sim_counter_of_function(Addr address)
{
    const HChar *name = nullptr;
    if (!VG_(get_fnname)(VG_(current_DiEpoch)(), address, &name))
        name = "";

    UInt number = number_of(name, object_at(address));
    if (counters_used <= number)
        counters_used = number + 1;
    return &counters[number];
}

void sim_functions_hand_over(void)
{
    for (UInt number = 0; number < counters_used; number++) {
        if (counters[number] == 0)
            continue;

        FETCH_ADD(sim_run->functions[number].instructions, counters[number]);
        counters[number] = 0;
    }
}

void sim_functions_discard(void)
{
    VG_(memset)(counters, 0, counters_used * sizeof *counters);
}

void sim_functions_forget(void)
{
    for (UInt number = 0; number < counters_used; number++)
        STORE(sim_run->functions[number].instructions, 0);
}
