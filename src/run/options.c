/* The getopt_long loop. It takes the shared options itself, and passes the others to its caller. */
#include "run/options.h"

#include "base/units.h"
#include "event/topdown.h"
#include "plan/simulated.h"
#include "sys/cpu_model.h"
#include "sys/process.h"

#include <inttypes.h>

#define SHORTEST_TIME_SECONDS 1e-4
#define LONGEST_TIME_SECONDS 86400

int hwt_parse_count(const char *option, const char *text, uint64_t least, uint64_t most, uint64_t *count,
                    hwtally_error *error)
{
    struct pool pool = {};
    bool is_number = hwt_parse_integer(hwt_trimmed(&pool, text, strlen(text)), count);
    bool lacks_memory = pool.failed;
    hwt_pool_free(&pool);

    if (lacks_memory)
        return OUT_OF_MEMORY(error);
    if (!is_number || *count < least || *count > most)
        return FAIL(error, EINVAL, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%.40s'",
                    option, least, most, text);
    return 0;
}

/* The percent sign may be left out. */
static int parse_threshold(struct options *options, const char *text)
{
    const char *after_sign = text;
    const char *number = hwt_next_field(&options->pool, &after_sign, '%');
    bool has_trailing_text = after_sign && *after_sign;

    double percent = 0;
    if (!hwt_parse_real(number, &percent) || percent < 0 || has_trailing_text)
        return FAIL(&options->error, EINVAL, "--threshold takes a percentage such as 2.5, not '%.40s'", text);

    options->rules.threshold = percent / 100;
    return 0;
}

static int parse_time(struct options *options, const char *text)
{
    double seconds = 0;
    if (!hwt_parse_real(text, &seconds) || seconds < SHORTEST_TIME_SECONDS || seconds > LONGEST_TIME_SECONDS)
        return FAIL(&options->error, EINVAL, "--time takes seconds from 0.0001 to 86400, not '%.40s'", text);

    options->time_ns = (uint64_t)(seconds * NS_PER_SECOND);
    return 0;
}

/* The text is nullptr if no number was given. */
static int parse_functions(struct options *options, const char *text)
{
    uint64_t count = ALL_FUNCTIONS;
    int result = text ? hwt_parse_count("--functions", text, 1, INT32_MAX, &count, &options->error) : 0;
    options->functions_shown = (size_t)count;
    return result;
}

/* The list may be nullptr. */
static const char *append_to_list(struct pool *pool, const char *list, const char *item)
{
    if (!list)
        return item;
    return hwt_pool_text(pool, "%s,%s", list, item);
}

int hwt_add_metrics_option(struct options *options, const char *text)
{
    if (!text[strspn(text, BLANKS ",;")])
        return FAIL(&options->error, EINVAL, "-M needs a metric");

    const char *after_mark = hwt_after(text, BYTE_ORDER_MARK);
    options->metrics = hwt_pool_text(&options->pool, "%s%s\n", options->metrics ? options->metrics : "",
                                     after_mark ? after_mark : text);
    return hwt_parse_metrics(&options->pool, &options->rules.metrics, text, &options->error);
}

/* An item of the list may be NAME=FORMULA, which defines the metric as well. */
static int add_judged(struct options *options, const char *text)
{
    struct pool *pool = &options->pool;
    const char **judged = &options->rules.judged;
    const char *name = nullptr;
    const char *formula = nullptr;
    if (!text[strspn(text, BLANKS ",;")])
        return FAIL(&options->error, EINVAL, "--judge needs an event or a metric");

    while (hwt_next_metric_item(pool, &text, &name, &formula)) {
        *judged = append_to_list(pool, *judged, name);
        if (!formula)
            continue;

        int result = hwt_add_metrics_option(options, hwt_pool_text(pool, "%s=%s", name, formula));
        if (result < 0)
            return result;
    }
    return 0;
}

int hwt_choose_events(struct options *options, enum event_choice choice, const char **events)
{
    /* What is simulated takes no counters, so nothing has to make way for a metric's events. */
    if (!*events && options->simulate) {
        *events = SIMULATED_DEFAULTS;
        choice = EVENTS_CHOSEN;
    }

    struct metric_list *metrics = &options->rules.metrics;
    int result = hwt_add_topdown(&options->pool, metrics, &options->error);
    if (result < 0 || metrics->count == 0)
        return result;

    if (!*events)
        *events = "@default";
    return hwt_add_events_for_metrics(&options->pool, metrics, choice, events, &options->error);
}

int hwt_prepare_to_measure(struct options *options)
{
    if (options->rules.judged || options->metrics)
        options->rules.cpu = hwt_sys_cpu_name(&options->pool);
    return hwt_choose_events(options, options->events ? EVENTS_CHOSEN : EVENTS_BY_DEFAULT, &options->events);
}

static int reject_unknown_option(const char *word, hwtally_error *error)
{
    bool is_letter = optopt > 0 && optopt < OPTION_FORMAT && !(hwt_after(word, "--") && strchr(word, '='));
    if (is_letter)
        return FAIL(error, EINVAL, "unknown option -%c; try --help", optopt);
    return FAIL(error, EINVAL, "unknown option %.100s; try --help", word);
}

void hwt_add_text(struct pool *pool, struct texts *texts, const char *text)
{
    const char **added = POOL_APPEND(pool, texts->items, texts->count);
    if (added)
        *added = text;
}

const char *hwt_take_second_value(struct options *options)
{
    return options->arguments[optind] ? options->arguments[optind++] : nullptr;
}

struct given_option {
    int option;
    const char *value;
};

static bool is_repeatable(const struct syntax *syntax, int option)
{
    for (const int *own = syntax->repeatable; own && *own; own++)
        if (*own == option)
            return true;
    return option == 'e' || option == 'M' || option == OPTION_JUDGE;
}

/* An option that takes one value would drop the other in silence. */
static int reject_second_value(struct options *options, const struct syntax *syntax, int option)
{
    const char *value = optarg ? optarg : "";
    const struct option *word = syntax->words;
    while (word->name && word->val != option)
        word++;
    if (!word->name || word->has_arg == no_argument || is_repeatable(syntax, option))
        return 0;

    for (size_t i = 0; i < options->given_count; i++) {
        const struct given_option *given = &options->given[i];
        if (given->option == option && strcmp(given->value, value) == 0)
            return 0;
        if (given->option == option)
            return FAIL(&options->error, EINVAL, "--%s is given twice, as '%.100s' and '%.100s'", word->name,
                        given->value, value);
    }

    struct given_option *added = POOL_APPEND(&options->pool, options->given, options->given_count);
    if (added)
        *added = (struct given_option){option, value};
    return 0;
}

/* `word` is the argument that getopt_long read last, for messages. */
static int take_option(struct options *options, const struct syntax *syntax, void *context, int option,
                       const char *word)
{
    switch (option) {
    case 'o':
        options->output.path = hwt_expand_path(&options->pool, optarg, hwt_sys_process_id());
        return 0;
    case OPTION_FORMAT:
        return hwt_choose_format(optarg, &options->output.write, &options->error);

    case 'e':
        options->has_event_option = true;
        options->events = append_to_list(&options->pool, options->events, optarg);
        return 0;
    case 'M':
        return hwt_add_metrics_option(options, optarg);
    case OPTION_SIM:
        options->simulate = true;
        return 0;
    case OPTION_FUNCTIONS:
        return parse_functions(options, optarg);

    case OPTION_THRESHOLD:
        return parse_threshold(options, optarg);
    case OPTION_JUDGE:
        return add_judged(options, optarg);
    case OPTION_TIME:
        return parse_time(options, optarg);

    case 'h':
        options->wants_help = true;
        fputs(syntax->help, stdout);
        return 0;
    case ':':
        return FAIL(&options->error, EINVAL, "%.100s needs a value", word);
    case '?':
        return reject_unknown_option(word, &options->error);
    default:
        return syntax->take(context, option, optarg, options);
    }
}

int hwt_parse_options(int argc, char **argv, const struct syntax *syntax, void *context,
                      struct options *options)
{
    *options = (struct options){.output.stream = stdout, .rules.threshold = -1, .arguments = argv};
    optind = 0; /* makes getopt start afresh */

    int result = syntax->vet ? syntax->vet(argv, syntax->words, &options->error) : 0;
    while (result == 0 && !options->wants_help) {
        int option = getopt_long(argc, argv, syntax->letters, syntax->words, nullptr);
        if (option == -1)
            break;
        result = reject_second_value(options, syntax, option);
        if (result == 0)
            result = take_option(options, syntax, context, option, argv[optind - 1]);
    }

    if (options->pool.failed)
        return OUT_OF_MEMORY(&options->error);
    if (result < 0 || options->wants_help)
        return result;
    if (options->functions_shown && !options->simulate)
        return FAIL(&options->error, EINVAL, "--functions needs --sim");
    if (options->functions_shown && hwt_output_writer(&options->output) == hwt_write_csv)
        return FAIL(&options->error, EINVAL, "--functions cannot be written as CSV");
    return hwt_output_check(&options->output, &options->error);
}
