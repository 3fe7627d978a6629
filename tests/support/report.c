/* Sends a session's report to a temporary file, reads it back, and finds results and events in it. */
#include "report.h"

#include "check.h"

static char path[64];

const char *configure_session(const char *events)
{
    snprintf(path, sizeof path, "/tmp/hwtally-test-%d-%llu.json", getpid(), (unsigned long long)now_ns());
    hwtally_error error;
    if (hwtally_session_configure(
            &(hwtally_session_options){sizeof(hwtally_session_options), events, path, nullptr}, &error) < 0)
        fail_msg("%s", error.message);
    return path;
}

void start_session(const char *events)
{
    configure_session(events);
    assert_int_equal(hwtally_session_start(), 0);
}

json_object *read_report(void)
{
    static json_object *report;
    json_object_put(report);
    report = json_object_from_file(path);
    unlink(path);
    assert_non_null(report);
    return report;
}

json_object *end_session(void)
{
    assert_int_equal(hwtally_session_end(), 0);
    return read_report();
}

json_object *field(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);
    if (!value)
        fail_msg("no \"%s\" in %.2000s", key, json_object_to_json_string(object));
    return value;
}

static json_object *named(json_object *list, const char *name)
{
    for (size_t i = 0; i < json_object_array_length(list); i++)
        if (strcmp(text_of(json_object_array_get_idx(list, i), "name"), name) == 0)
            return json_object_array_get_idx(list, i);
    fail_msg("nothing is named %s in %.2000s", name, json_object_to_json_string(list));
    return nullptr;
}

json_object *result_named(json_object *report, const char *name)
{
    return named(field(report, "results"), name);
}

json_object *event_named(json_object *result, const char *name)
{
    return named(field(result, "events"), name);
}

json_object *metric_named(json_object *result, const char *name)
{
    return named(field(result, "metrics"), name);
}

uint64_t number_of(json_object *object, const char *key)
{
    return json_object_get_uint64(field(object, key));
}

const char *text_of(json_object *object, const char *key)
{
    return json_object_get_string(field(object, key));
}

uint64_t event_number(json_object *report, const char *result, const char *event, const char *key)
{
    return number_of(event_named(result_named(report, result), event), key);
}
