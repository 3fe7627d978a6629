/* Sessions whose JSON report comes back to the test. */
#ifndef TESTS_REPORT_H
#define TESTS_REPORT_H

#include <json-c/json.h>
#include <stdint.h>

/* Sends the next report to a temporary file, and gives its path. */
const char *configure_session(const char *events);
void start_session(const char *events);
/* The report lives until the next one. */
json_object *end_session(void);
json_object *read_report(void);

/* These fail the test if there is no such thing. A result is found by its own name. */
json_object *field(json_object *object, const char *key);
json_object *result_named(json_object *report, const char *name);
json_object *event_named(json_object *result, const char *name);
json_object *metric_named(json_object *result, const char *name);
uint64_t number_of(json_object *object, const char *key);
const char *text_of(json_object *object, const char *key);
uint64_t event_number(json_object *report, const char *result, const char *event, const char *key);

#endif
