#include "commands.h"

#include "sys/process.h"

static const struct subcommand *const commands[] = {&stat_command,   &list_command,    &encode_command,
                                                    &doctor_command, &compare_command, &diff_command,
                                                    &report_command};

static int print_usage(FILE *stream, int status)
{
    fputs("Usage: hwtally COMMAND [OPTION...]\nTells what code cost, from Linux performance counters.\n\n",
          stream);
    for (size_t i = 0; i < LENGTH(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`hwtally COMMAND --help` has each one's options, and --version the version.\n", stream);
    return status;
}

static int run(const struct subcommand *command, int argc, char **argv)
{
    struct pool pool = {0};
    void *state = hwt_pool_array(&pool, 1, command->state_size);
    struct options options = {0};
    int result = state ? hwt_parse_options(argc, argv, &command->syntax, state, &options)
                       : OUT_OF_MEMORY(&options.error);
    if (result == 0 && !options.wants_help)
        result = command->run(state, &options, argv + optind, (size_t)(argc - optind));
    hwt_pool_free(&options.pool);
    hwt_pool_free(&pool);
    return result < 0 ? hwt_complain(&options.error, command->failure_status) : result;
}

int main(int argc, char **argv)
{
    static const char *const asks_for_help[] = {"--help", "-h", "help"};
    hwt_sys_claim_process();
    if (argc < 2)
        return print_usage(stderr, EXIT_TROUBLE);
    if (strcmp(argv[1], "--version") == 0)
        return printf("hwtally %s\n", hwtally_version()) < 0;
    if (hwt_word_index(argv[1], asks_for_help, LENGTH(asks_for_help)) >= 0)
        return print_usage(stdout, 0);
    struct nearest nearest = {.word = argv[1]};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        if (strcmp(argv[1], commands[i]->name) == 0)
            return run(commands[i], argc - 1, argv + 1);
        hwt_nearest_offer(&nearest, commands[i]->name);
    }
    fprintf(stderr, "hwtally: unknown command '%s'; did you mean '%s'?\n", argv[1], nearest.best);
    return EXIT_TROUBLE;
}
