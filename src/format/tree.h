/* Building the json-c objects that JSON, YAML and the HTML page's data are all written from. A NULL parent is
 * ignored, and failures are recorded in the tree. A NULL key appends to an array. */
#ifndef HWT_FORMAT_TREE_H
#define HWT_FORMAT_TREE_H

#include "format/view.h"
#include "result/document.h"

#include <json-c/json.h>

struct tree {
    struct pool pool; /* records every failure */
    bool is_for_charts;
};

enum { NUMBER_TEXT_SIZE = 48 };

/* A finite number as JSON, YAML 1.1 and spreadsheets all read it. Whole numbers are exact. */
void hwt_number_for_programs(long double number, char text[NUMBER_TEXT_SIZE]);

/* Keys must be string literals. */
json_object *hwt_put_object(struct tree *tree, json_object *parent, const char *key);
json_object *hwt_put_array(struct tree *tree, json_object *parent, const char *key);
/* Puts nothing if the text is NULL. */
void hwt_put_text(struct tree *tree, json_object *parent, const char *key, const char *text);
/* Puts null unless the number is finite. */
void hwt_put_number(struct tree *tree, json_object *parent, const char *key, long double number);
void hwt_put_flag(struct tree *tree, json_object *parent, const char *key, bool flag);
void hwt_put_numbers(struct tree *tree, json_object *parent, const char *key, const double *numbers,
                     size_t count);

/* The key "unit". The charts' script is given "dimension" too, so that it need not guess from the unit. */
void hwt_put_unit(struct tree *tree, json_object *object, const struct figure *figure);
/* The keys "format" and "version", with which every document starts. */
void hwt_put_format(struct tree *tree, json_object *object, const char *name);
void hwt_put_machine(struct tree *tree, json_object *object, const struct machine *machine);

/* Calls `write` with the view's head (index -1) and then with each of its items. It returns false if it
 * fails. */
int hwt_walk_view(const struct view *view, bool (*write)(json_object *object, long index, void *context),
                  void *context);

/* JSON that can stand inside an HTML script element. */
int hwt_write_json_for_html(const struct view *view, FILE *stream);

#endif
