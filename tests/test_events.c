/* The event language: what is refused, and seeded properties of what is accepted. */
#include "check.h"
#include "event/event.h"
#include "fuzz/fuzz.h"

#include <ctype.h>

static void mistakes_are_named(void)
{
    const struct {
        const char *text;
        int code;
        const char *message;
    } cases[] = {
        {"page-faults,ref-cycles,cylces", ENOENT, "unknown event 'cylces'; did you mean 'cycles'?"},
        {"llc-load", ENOENT, "did you mean 'LLC-loads'"},
        {"instr", ENOENT, "unknown event"},
        {"@defualt", ENOENT, "did you mean '@default'"},
        {"", EINVAL, "empty name"},
        {"cycles,,faults", EINVAL, "empty name"},
        {"cycles,", EINVAL, "empty name"},
        {"{}", EINVAL, "empty name"},
        {"cycles:x", EINVAL, "unknown modifier"},
        {"cycles:", EINVAL, "unknown modifier"},
        {"{cycles", EINVAL, "closing '}'"},
        {"cycles}", EINVAL, "unexpected '}'"},
        {"{cycles,{faults}}", EINVAL, "nested"},
        {"{cycles}u", EINVAL, "after a group"},
        {"software/config=1", EINVAL, "PMU/TERMS/"},
        {"software/config=x/", EINVAL, "not a number"},
        {"../../etc/passwd/", EINVAL, "PMU/TERMS/"},
        {"mem:nowhere", EINVAL, "no breakpoint"},
        {"mem:0x10/9:w", EINVAL, "no breakpoint"},
        {"r10000000000000000", ENOENT, "unknown event"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_open_fails(cases[i].text, cases[i].code, cases[i].message);
}

static void events_know_their_kind_of_quantity(void)
{
    const struct {
        const char *text;
        enum dimension dimension;
        enum role role;
        unsigned traits;
    } cases[] = {
        {"page-faults", DIMENSION_COUNT, ROLE_NONE, 0},
        {"cycles", DIMENSION_COUNT, ROLE_NONE, 0},
        {"Task-Clock:u", DIMENSION_TIME, ROLE_CPU_TIME, 0},
        {"cpu-clock", DIMENSION_TIME, ROLE_NONE, 0},
        {"duration_time", DIMENSION_TIME, ROLE_NONE, 0},
        {"{instructions}:u", DIMENSION_COUNT, ROLE_INSTRUCTIONS, TRAIT_REPEATS_EXACTLY},
        {"branch-instructions", DIMENSION_COUNT, ROLE_NONE, TRAIT_REPEATS_EXACTLY},
        {"branch-misses", DIMENSION_COUNT, ROLE_NONE, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct event_list list = {};
        assert_int_equal(hwt_parse_events(&list, cases[i].text, nullptr), 0);
        assert_int_equal(list.events[0].quantity.dimension, cases[i].dimension);
        assert_int_equal(list.events[0].quantity.role, cases[i].role);
        assert_int_equal(list.events[0].quantity.traits, cases[i].traits);
        hwt_pool_free(&list.pool);
    }
    assert_int_equal(hwt_quantity_of("power/energy-pkg/", "Joules").dimension, DIMENSION_OTHER);
}

static void limits_are_enforced(void)
{
    static char text[EVENT_LIST_MAX_BYTES + 2];
    memset(text, 'x', EVENT_NAME_MAX_BYTES + 1);
    assert_open_fails(text, E2BIG, "longer than 1024 bytes");
    memset(text, ' ', sizeof text - 1);
    assert_open_fails(text, E2BIG, "longer than 262144 bytes");
    char *end = stpcpy(text, "cs");
    for (int i = 1; i < EVENT_LIST_MAX_EVENTS; i++)
        end = stpcpy(end, ",cs");
    struct event_list list = {};
    assert_int_equal(hwt_parse_events(&list, text, nullptr), 0);
    hwt_pool_free(&list.pool);
    stpcpy(end, ",cs");
    assert_open_fails(text, E2BIG, "more than 4096 events");
}

static const struct known {
    const char *name;
    uint32_t type;
    uint64_t config;
} known[] = {{"cycles", 0, 0},
             {"branch-misses", 0, 5},
             {"faults", 1, 2},
             {"task-clock", 1, 1},
             {"llc-load-misses", 3, 0x10002},
             {"dtlb-stores", 3, 0x103},
             {"software/config=0x5/", 1, 5}};

struct expectation {
    const struct known *event;
    bool user_only;
    bool grouped;
};

static char *add_event(char *end, uint64_t *seed, struct expectation *expected)
{
    expected->event = &known[next_random(seed) % COUNT_OF(known)];
    for (const char *letter = expected->event->name; *letter; letter++)
        *end++ = (char)(next_random(seed) % 4 ? *letter : toupper(*letter));
    expected->user_only = next_random(seed) % 3 == 0;
    return stpcpy(end, expected->user_only ? ":u" : "");
}

/* Writes a list as someone might type or save it, and gives the number of its events. */
static size_t write_list(char *end, uint64_t *seed, struct expectation *expected)
{
    static const char *const separators[] = {",", " , ", ",\t", "\n", "\r\n", ",\r\n", "\n\n  "};
    size_t count = 1 + next_random(seed) % 12;
    bool in_group = false;
    end = stpcpy(end, next_random(seed) % 5 ? "" : "\xef\xbb\xbf ");
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(end, i ? separators[next_random(seed) % COUNT_OF(separators)] : "");
        if (!in_group && (in_group = next_random(seed) % 4 == 0))
            end = stpcpy(end, "{ ");
        expected[i].grouped = in_group;
        end = add_event(end, seed, &expected[i]);
        if (in_group && (i + 1 == count || next_random(seed) % 2)) {
            end = stpcpy(end, "}");
            in_group = false;
        }
    }
    stpcpy(end, next_random(seed) % 2 ? "" : "\r\n");
    return count;
}

static void any_way_of_typing_a_list_means_the_same(void)
{
    for (uint64_t round = 0, seed = 1; round < 3000; round++) {
        char text[1024];
        struct expectation expected[12];
        size_t count = write_list(text, &seed, expected);
        struct event_list list = {};
        hwtally_error error;
        if (hwt_parse_events(&list, text, &error) < 0)
            fail_msg("%s: %s", text, error.message);
        assert_int_equal(list.count, count);
        for (size_t i = 0; i < count; i++) {
            struct perf_event_attr attr;
            hwt_event_attr(&list.events[i], list.events[i].parts, &attr);
            assert_true(attr.type == expected[i].event->type && attr.config == expected[i].event->config);
            assert_true(attr.exclude_kernel == expected[i].user_only &&
                        (list.events[i].group != 0) == expected[i].grouped);
        }
        hwt_pool_free(&list.pool);
    }
}

static void damaged_lists_parse_or_explain(void)
{
    static const char damage[] = ",{}:/=@*?[] \n\xffur0x.";
    for (uint64_t round = 0, seed = 2; round < 1500; round++) {
        char text[1024];
        struct expectation expected[12];
        write_list(text, &seed, expected);
        size_t length = strlen(text);
        for (uint64_t hits = 1 + next_random(&seed) % 3; hits > 0 && length; hits--)
            text[next_random(&seed) % length] = damage[next_random(&seed) % (sizeof damage - 1)];
        assert_int_equal(LLVMFuzzerTestOneInput((const uint8_t *)text, length), 0);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(mistakes_are_named),
        ISOLATED(events_know_their_kind_of_quantity),
        ISOLATED(limits_are_enforced),
        ISOLATED(any_way_of_typing_a_list_means_the_same),
        ISOLATED(damaged_lists_parse_or_explain),
    };
    return run_all(argc, argv, tests, COUNT_OF(tests));
}
