/* Getters that check one field of a parsed json-c tree each. One that finds a fault records it and gives a
 * harmless value, so its callers need not check. */
#ifndef HWT_CLI_LOAD_FIELDS_H
#define HWT_CLI_LOAD_FIELDS_H

#include "result/document.h"

#include <json-c/json.h>

#define NUMBER_LIMIT 1e100
enum { EXIT_STATUS_LIMIT = 256 };

/* Which program wrote a document. */
enum origin { ORIGIN_HWTALLY, ORIGIN_GOOGLE, ORIGIN_HYPERFINE };

/* One document, as it is being read. Zero it first, and free the document's pool afterwards. */
struct document_reader {
    struct document document;
    enum origin origin;
    bool has_fault;
    hwtally_error fault; /* the first one */

    bool is_in_result;    /* and not in the head, so a fault says which result */
    size_t result_number; /* from 1 */

    /* The list of machines may come after the results, so the results' indexes into it are checked last. */
    size_t highest_machine;
    size_t result_with_highest_machine;
};

void field_reject(struct document_reader *reader, const char *key, const char *fault);
/* nullptr if the key is absent or its value is null. */
json_object *field_get(json_object *object, const char *key);
/* The text lives only as long as the tree. A string with a '\0' inside is refused. */
const char *field_borrow_text(struct document_reader *reader, json_object *value, const char *key);
const char *field_text(struct document_reader *reader, json_object *object, const char *key);
const char *field_text_or(struct document_reader *reader, json_object *object, const char *key,
                          const char *otherwise);
long double field_as_number(struct document_reader *reader, json_object *value, const char *key);
long double field_number(struct document_reader *reader, json_object *object, const char *key);
long double field_number_or(struct document_reader *reader, json_object *object, const char *key,
                            long double otherwise);
/* For these two, the number must be below `limit`. */
uint64_t field_as_whole(struct document_reader *reader, json_object *value, const char *key, uint64_t limit);
uint64_t field_whole_or(struct document_reader *reader, json_object *object, const char *key,
                        uint64_t otherwise, uint64_t limit);
/* The index of the field's text among the words. */
uint8_t field_word(struct document_reader *reader, json_object *object, const char *key,
                   const char *const *words, size_t count);
/* Finds a list, and gives its length. One that is absent is nullptr and has length 0, which is no fault. */
size_t field_list(struct document_reader *reader, json_object *object, const char *key, size_t longest,
                  json_object **list);
struct samples field_numbers(struct document_reader *reader, json_object *object, const char *key);
/* The YAML parser gives a boolean as a string, so it is compared as one. */
bool field_is_true(json_object *value);

#endif
