/* The loader's parser for JSON. */
#ifndef HWT_CLI_LOAD_JSON_H
#define HWT_CLI_LOAD_JSON_H

#include "load/collector.h"
#include "load/input.h"

/* Hands every document in the input to the collector. A failure is described in the collector's error. */
int hwt_parse_json(struct input *input, struct collector *collector);

#endif
