/* Building the json-c objects that JSON, YAML and the HTML page's data are all written from. A nullptr parent
 * is ignored, and failures are recorded in the tree. A nullptr key appends to an array. */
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

/* To six decimals, which drops the stray digits that a float gains on becoming a double. */
double hwt_rounded_coverage(const struct figure *figure);

/* Keys must be string literals. */
json_object *hwt_put_object(struct tree *tree, json_object *parent, const char *key);
json_object *hwt_put_array(struct tree *tree, json_object *parent, const char *key);
/* Puts nothing if the text is nullptr. */
void hwt_put_text(struct tree *tree, json_object *parent, const char *key, const char *text);
/* Puts null unless the number is finite. */
void hwt_put_number(struct tree *tree, json_object *parent, const char *key, long double number);
void hwt_put_null(struct tree *tree, json_object *parent, const char *key);
void hwt_put_flag(struct tree *tree, json_object *parent, const char *key, bool flag);

/* Puts null if the figure is nullptr or has no value. */
void hwt_put_value(struct tree *tree, json_object *parent, const char *key, const struct figure *figure);
/* An array of the two ends. */
void hwt_put_interval(struct tree *tree, json_object *parent, const char *key, double low, double high);
/* Puts nothing if there are none. */
void hwt_put_samples(struct tree *tree, json_object *parent, const char *key, struct samples samples);

/* The key "unit". The charts' script is given "dimension" too, so that it need not guess from the unit. */
void hwt_put_unit(struct tree *tree, json_object *object, const struct figure *figure);
/* The keys "format" and "version", with which every document starts. */
void hwt_put_format(struct tree *tree, json_object *object, const char *name);
void hwt_put_machine(struct tree *tree, json_object *object, const struct machine *machine);

/* Writes one object out, and returns false if it fails. The object is freed afterwards. */
typedef bool object_writer(json_object *object, void *context);

/* Builds and writes the view's head and then each of its items, one at a time. Gives 0 or -ENOMEM. */
int hwt_walk_view(const struct view *view, object_writer *write_head, object_writer *write_item,
                  void *context);

/* JSON that can stand inside an HTML script element. */
int hwt_write_json_for_html(const struct view *view, FILE *stream);

#endif
