/* Running a command on the simulated PMU, which is the Valgrind tool in sim/. */
#ifndef HWT_RUN_SIMULATION_H
#define HWT_RUN_SIMULATION_H

#include "result/document.h"
#include "run/command.h"
#include "run/options.h"

/* What is the same for every run. Zero it, open it, and free it. */
struct simulation {
    struct event_list events;
    const char *tool;
    unsigned costs; /* the set of those that the events need */
    bool wants_functions;
    size_t functions_shown;
};

/* Fails, naming what to install, if the tool cannot be found. */
int hwt_find_simulator(struct pool *pool, const char **tool, hwtally_error *error);

/* After hwt_prepare_to_measure. Takes the events and --functions from the options, which get any error. */
int hwt_simulation_open(struct simulation *simulation, struct options *options, bool wants_functions);
void hwt_simulation_free(struct simulation *simulation);

/* Fails, naming the event, if one cannot be simulated. */
int hwt_simulation_require_all(const struct simulation *simulation, hwtally_error *error);

/* One run. Set the command, and zero the rest unless it is a benchmark program. */
struct simulated_run {
    const struct command *command;

    /* A benchmark program takes this message, and answers in the same place. Its run starts paused. */
    void *message;
    size_t message_size;
    bool has_answer;

    struct ending ending;
    double costs[COSTS]; /* of all its processes, while it was not paused */
};

/* Fails unless every process was seen to its end and none crashed, since the counts would be plausible but
 * false. Gives the result its profile and variation, but no figures. */
int hwt_simulate(const struct simulation *simulation, struct simulated_run *run, struct pool *pool,
                 struct result *result, hwtally_error *error);

/* An event's value, from the costs. */
double hwt_simulated_value(const struct event *event, const double costs[COSTS]);
void hwt_add_simulated_figures(const struct simulation *simulation, const double costs[COSTS],
                               struct pool *pool, struct result *result);

/* Both of those for a plain command. */
int hwt_simulate_command(const struct simulation *simulation, const struct command *command,
                         struct pool *pool, struct result *result, struct ending *ending,
                         hwtally_error *error);

#endif
