/* Numbers are checked to be in range, and text to be whole. */
#include "load/fields.h"

#include <math.h>

void field_reject(struct document_reader *reader, const char *key, const char *fault)
{
    if (reader->has_fault)
        return;

    reader->has_fault = true;
    if (reader->is_in_result)
        hwt_error_set(&reader->fault, EINVAL, "in result %zu, \"%s\" %s", reader->result_number, key, fault);
    else
        hwt_error_set(&reader->fault, EINVAL, "\"%s\" %s", key, fault);
}

json_object *field_get(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

const char *field_borrow_text(struct document_reader *reader, json_object *value, const char *key)
{
    if (json_object_is_type(value, json_type_string)) {
        const char *text = json_object_get_string(value);
        if (strlen(text) == (size_t)json_object_get_string_len(value))
            return text;
    }

    field_reject(reader, key, value ? "is not text" : "is missing");
    return "";
}

const char *field_text(struct document_reader *reader, json_object *object, const char *key)
{
    return hwt_pool_label(&reader->document.pool, field_borrow_text(reader, field_get(object, key), key));
}

const char *field_text_or(struct document_reader *reader, json_object *object, const char *key,
                          const char *otherwise)
{
    if (!field_get(object, key))
        return otherwise;
    return field_text(reader, object, key);
}

/* NaN for anything but a real number or a whole one that is not negative. */
static long double unchecked_number(json_object *value)
{
    if (json_object_is_type(value, json_type_double))
        return json_object_get_double(value);
    if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) < 0)
        return NAN;

    /* json-c silently turns a whole number that is too large into UINT64_MAX. */
    uint64_t whole = json_object_get_uint64(value);
    if (whole == UINT64_MAX)
        return NAN;
    return whole;
}

long double field_as_number(struct document_reader *reader, json_object *value, const char *key)
{
    long double number = unchecked_number(value);
    if (number >= 0 && number < NUMBER_LIMIT)
        return number;

    field_reject(reader, key, value ? "is not a number in range" : "is missing");
    return 0;
}

long double field_number(struct document_reader *reader, json_object *object, const char *key)
{
    return field_as_number(reader, field_get(object, key), key);
}

long double field_number_or(struct document_reader *reader, json_object *object, const char *key,
                            long double otherwise)
{
    json_object *value = field_get(object, key);
    if (!value)
        return otherwise;
    return field_as_number(reader, value, key);
}

uint64_t field_as_whole(struct document_reader *reader, json_object *value, const char *key, uint64_t limit)
{
    long double number = field_as_number(reader, value, key);
    if (number < (long double)limit && number == (long double)(uint64_t)number)
        return (uint64_t)number;

    field_reject(reader, key, "is not a whole number in range");
    return 0;
}

uint64_t field_whole_or(struct document_reader *reader, json_object *object, const char *key,
                        uint64_t otherwise, uint64_t limit)
{
    json_object *value = field_get(object, key);
    return value ? field_as_whole(reader, value, key, limit) : otherwise;
}

uint8_t field_word(struct document_reader *reader, json_object *object, const char *key,
                   const char *const *words, size_t count)
{
    int index = hwt_word_index(field_borrow_text(reader, field_get(object, key), key), words, count);
    if (index >= 0)
        return (uint8_t)index;

    field_reject(reader, key, "has an unknown value");
    return 0;
}

size_t field_list(struct document_reader *reader, json_object *object, const char *key, size_t longest,
                  json_object **list)
{
    *list = field_get(object, key);
    if (!*list)
        return 0;
    if (!json_object_is_type(*list, json_type_array)) {
        field_reject(reader, key, "is not a list");
        return 0;
    }

    size_t length = json_object_array_length(*list);
    if (length > longest) {
        field_reject(reader, key, "is too long");
        return 0;
    }
    return length;
}

struct samples field_numbers(struct document_reader *reader, json_object *object, const char *key)
{
    json_object *list = nullptr;
    size_t count = field_list(reader, object, key, SIZE_MAX, &list);
    if (count == 0)
        return (struct samples){};
    double *numbers = POOL_ARRAY(&reader->document.pool, double, count);
    if (!numbers)
        return (struct samples){};

    for (size_t i = 0; i < count; i++)
        numbers[i] = (double)field_as_number(reader, json_object_array_get_idx(list, i), key);
    return (struct samples){numbers, count};
}

bool field_is_true(json_object *value)
{
    const char *text = json_object_get_string(value);
    return text && hwt_same_word(text, "true");
}
