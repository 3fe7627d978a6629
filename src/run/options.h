/* The command-line options that the hwtally command and benchmark programs share. */
#ifndef HWT_RUN_OPTIONS_H
#define HWT_RUN_OPTIONS_H

#include "event/metric_events.h"
#include "format/output.h"
#include "result/rules.h"

#include <getopt.h>

/* Options that have no letter are numbered above every character. A caller numbers its own from
 * FIRST_OWN_OPTION. */
enum {
    OPTION_FORMAT = 256,
    OPTION_THRESHOLD,
    OPTION_JUDGE,
    OPTION_TIME,
    OPTION_SIM,
    OPTION_FUNCTIONS,
    FIRST_OWN_OPTION
};

/* Rows for a getopt_long table, and their help. */
#define OUTPUT_OPTIONS                                                                                       \
    {"output", required_argument, nullptr, 'o'}, {"format", required_argument, nullptr, OPTION_FORMAT},      \
        {"help", no_argument, nullptr, 'h'}
#define OUTPUT_HELP                                                                                          \
    "  -o, --output FILE       write to a file; %p is the pid, %h the host, %r the MPI or Slurm rank\n"      \
    "      --format FORMAT     " FORMAT_NAMES "; by default the file's ending says\n"                        \
    "  -h, --help\n"
#define METRIC_OPTION {"metrics", required_argument, nullptr, 'M'}
#define METRIC_HELP                                                                                          \
    "  -M, --metrics METRICS   ipc, topdown, topdown2 and the like, or NAME=FORMULA; may be repeated\n"
#define EVENT_OPTIONS                                                                                        \
    {"event", required_argument, nullptr, 'e'}, METRIC_OPTION,                                               \
    {                                                                                                        \
        "sim", no_argument, nullptr, OPTION_SIM                                                              \
    }
#define EVENT_HELP                                                                                           \
    "  -e, --event EVENTS      what to count, in perf's syntax (default @default); may be "                  \
    "repeated\n" METRIC_HELP                                                                                 \
    "      --sim               count instructions, branches and cache misses on a simulated PMU\n"
#define FUNCTIONS_OPTION {"functions", optional_argument, nullptr, OPTION_FUNCTIONS}
#define FUNCTIONS_HELP                                                                                       \
    "      --functions[=N]     with --sim, show the functions that ran the most instructions\n"
#define VERDICT_OPTIONS                                                                                      \
    {"threshold", required_argument, nullptr, OPTION_THRESHOLD},                                             \
    {                                                                                                        \
        "judge", required_argument, nullptr, OPTION_JUDGE                                                    \
    }
#define VERDICT_HELP                                                                                         \
    "      --threshold PERCENT the least change that matters (default 3 for time between programs,\n"        \
    "                          0.5 for time within one, 0.2 for instructions)\n"                             \
    "      --judge NAMES       events and metrics to judge (default wall-time,task-clock,instructions)\n"

/* The values of the shared options, with a pool and an error for the whole run to use. */
struct options {
    struct pool pool;
    hwtally_error error;
    struct output output;
    const char *events; /* every -e, joined by commas; nullptr if there was none */
    bool has_event_option;
    const char *metrics; /* the same for -M. They are parsed into `rules.metrics`. */
    bool simulate;
    size_t functions_shown; /* 0 without --functions */
    struct rules rules;
    uint64_t time_ns; /* 0 unless it was given */
    bool wants_help;

    char **arguments; /* those that are being parsed */
    struct given_option *given;
    size_t given_count;
};

/* The options that one command or program accepts. */
struct syntax {
    const char *letters;        /* as for getopt, starting with "+" or ":" */
    const struct option *words; /* as for getopt_long */
    const char *help;
    /* Called for each option that is not one of the shared ones. May be nullptr. */
    int (*take)(void *context, int option, const char *value, struct options *options);
    /* Its own options that may be given several values, ended by 0. For any other, that is an error. May be
     * nullptr. */
    const int *repeatable;
    /* May refuse the arguments before any is parsed. May be nullptr. */
    int (*vet)(char **argv, const struct option *words, hwtally_error *error);
};

/* Fills in the options, whose pool the caller frees, and leaves `optind` at the first operand. Prints the
 * help if it is asked for. */
int hwt_parse_options(int argc, char **argv, const struct syntax *syntax, void *context,
                      struct options *options);
/* For an option that takes two values: the argument after its first, or nullptr if there is none. */
const char *hwt_take_second_value(struct options *options);

/* The values of an option that may be repeated. */
struct texts {
    const char **items;
    size_t count;
};
void hwt_add_text(struct pool *pool, struct texts *texts, const char *text);

/* Adds a list of metrics, as -M does. */
int hwt_add_metrics_option(struct options *options, const char *text);
/* For a command that measures on this machine: gives top-down its shares, and adds to `*events` those that
 * the metrics need. `*events` is the user's own if `choice` says so, and otherwise a default or nullptr. */
int hwt_choose_events(struct options *options, enum event_choice choice, const char **events);
/* The same for `options->events`, which stays nullptr without metrics or --sim. */
int hwt_prepare_to_measure(struct options *options);

/* Parses a whole number from `least` to `most`. `option` is the name to give in the message. */
int hwt_parse_count(const char *option, const char *text, uint64_t least, uint64_t most, uint64_t *count,
                    hwtally_error *error);

#endif
