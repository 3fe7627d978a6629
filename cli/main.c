/* The hwtally command: finds the subcommand, parses its options, runs it and reports its failure. */
#include "commands.h"

#include "sys/launch.h"
#include "sys/process.h"

#include <stdlib.h>

/* In the order that --help lists them. */
static const struct subcommand *const commands[] = {
    &stat_command,    &list_command, &encode_command, &doctor_command,
    &compare_command, &diff_command, &report_command,
};

static void print_usage(FILE *stream)
{
    fputs("Usage: hwtally COMMAND [OPTION...]\nTells what code cost, from Linux performance counters.\n\n",
          stream);
    for (size_t i = 0; i < LENGTH(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`hwtally COMMAND --help` has each one's options, and --version the version.\n", stream);
}

static int print_version(void)
{
    if (printf("hwtally %s\n", hwtally_version()) < 0)
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

static int parse_and_run(const struct subcommand *command, int argc, char **argv, void *state,
                         struct options *options)
{
    int result = hwt_parse_options(argc, argv, &command->syntax, state, options);
    if (result < 0 || options->wants_help)
        return result;
    return command->run(state, options, argv + optind, (size_t)(argc - optind));
}

static int run(const struct subcommand *command, int argc, char **argv)
{
    struct pool pool = {};
    struct options options = {};
    void *state = hwt_pool_array(&pool, 1, command->state_size);

    int result = 0;
    if (state)
        result = parse_and_run(command, argc, argv, state, &options);
    else
        result = OUT_OF_MEMORY(&options.error);

    hwt_pool_free(&options.pool);
    hwt_pool_free(&pool);
    if (result < 0)
        result = hwt_complain(&options.error, command->failure_status);

    hwt_sys_look_for_interruption();
    hwt_sys_die_if_interrupted();
    return result;
}

static int reject_unknown_command(const char *name)
{
    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < LENGTH(commands); i++)
        hwt_nearest_offer(&nearest, commands[i]->name);

    fprintf(stderr, "hwtally: unknown command '%s'; did you mean '%s'?\n", name, nearest.best);
    return EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
    hwt_sys_claim_process();
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_TROUBLE;
    }

    static const char *const asks_for_help[] = {"--help", "-h", "help"};
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0)
        return print_version();
    if (hwt_word_index(name, asks_for_help, LENGTH(asks_for_help)) >= 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }

    for (size_t i = 0; i < LENGTH(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return run(commands[i], argc - 1, argv + 1);
    return reject_unknown_command(name);
}
