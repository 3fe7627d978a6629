/* A metric's formula: numbers, event names, wall-time, calls, items, bytes, + - * / and brackets. Names hold
 * '-' and '/', so an operator has a blank on each side. */
#ifndef HWT_EVENT_FORMULA_H
#define HWT_EVENT_FORMULA_H

#include "event/builtin.h"

enum { FORMULA_MAX_BYTES = 4096, FORMULA_MAX_DEPTH = 32, FORMULA_MAX_INPUTS = 64 };

#define CALLS_NAME "calls"
#define ITEMS_NAME "items"
#define BYTES_NAME "bytes"

enum input_kind { INPUT_EVENT, INPUT_WALL_TIME, INPUT_CALLS, INPUT_ITEMS, INPUT_BYTES };

struct formula_input {
    const char *name;
    const char *event; /* what to open for it, which is its name unless that needs explaining to the parser */
    enum input_kind kind;
    uint32_t builtin; /* as in struct quantity */
    size_t offset;    /* of its first use in the text */
};

enum step_kind { PUSH_NUMBER, PUSH_INPUT, ADD, SUBTRACT, MULTIPLY, DIVIDE };

struct formula_step {
    enum step_kind what;
    unsigned input;
    double number;
};

struct formula {
    const char *text;
    struct formula_input *inputs; /* each once */
    size_t input_count;
    const struct formula_step *steps; /* in postfix order */
    size_t step_count;
};

/* `name` is the metric's, for messages. The text is borrowed. */
int hwt_parse_formula(struct pool *pool, const char *name, const char *text, struct formula *formula,
                      hwtally_error *error);
/* Words an error about a place in a formula, and gives the negative code. */
int hwt_reject_formula(const char *name, const char *text, size_t offset, int code, const char *cause,
                       hwtally_error *error);

/* Where one item of a list of metrics ends: at a comma, semicolon or line end that is not among a PMU's
 * terms. */
size_t hwt_formula_length(const char *text);

/* True if the input is the event of that name, in any spelling, and with the same modifiers. */
bool hwt_input_names(const struct formula_input *input, const char *name, struct quantity quantity);

/* The formulas "a / b" and "a / b * 100", for any two inputs. */
extern const struct formula hwt_quotient;
extern const struct formula hwt_percentage;

/* `inputs` has a value for each input. False if a divisor is 0, or the result is too large for a double. */
bool hwt_evaluate(const struct formula *formula, const long double *inputs, long double *result);

#endif
