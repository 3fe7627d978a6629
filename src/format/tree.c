/* Wrappers around json-c that record a failure instead of returning it, so that a view can put key after key
 * and have the tree checked once. */
#include "format/tree.h"

#include <math.h>

static bool is_whole(long double number)
{
    return number >= 0 && number < 0x1p64L && number == (long double)(uint64_t)number;
}

void hwt_number_for_programs(long double number, char text[NUMBER_TEXT_SIZE])
{
    if (is_whole(number)) {
        snprintf(text, NUMBER_TEXT_SIZE, "%llu", (unsigned long long)number);
        return;
    }

    /* YAML 1.1 takes 1e-05 for a string, but 1.0e-05 for a number. */
    snprintf(text, NUMBER_TEXT_SIZE, "%.12g", (double)number);
    if (strchr(text, 'e') && !strchr(text, '.'))
        snprintf(text, NUMBER_TEXT_SIZE, "%.1e", (double)number);
}

double hwt_rounded_coverage(const struct figure *figure)
{
    return round(figure->coverage * 1e6) / 1e6;
}

/* To json-c, a nullptr child is the value null. */
static bool add_to_parent(json_object *parent, const char *key, json_object *child)
{
    const unsigned constant_and_new = JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT;

    if (!parent)
        return false;
    if (!key)
        return json_object_array_add(parent, child) == 0;
    return json_object_object_add_ex(parent, key, child, constant_and_new) == 0;
}

/* Takes over a child that has just been made, which is nullptr if memory ran out. Gives the child, or
 * nullptr. */
static json_object *put(struct tree *tree, json_object *parent, const char *key, json_object *child)
{
    if (child && add_to_parent(parent, key, child))
        return child;

    json_object_put(child);
    tree->pool.failed = true;
    return nullptr;
}

void hwt_put_null(struct tree *tree, json_object *parent, const char *key)
{
    if (!add_to_parent(parent, key, nullptr))
        tree->pool.failed = true;
}

json_object *hwt_put_object(struct tree *tree, json_object *parent, const char *key)
{
    return put(tree, parent, key, json_object_new_object());
}

json_object *hwt_put_array(struct tree *tree, json_object *parent, const char *key)
{
    return put(tree, parent, key, json_object_new_array());
}

void hwt_put_text(struct tree *tree, json_object *parent, const char *key, const char *text)
{
    if (text)
        put(tree, parent, key, json_object_new_string(hwt_valid_utf8(&tree->pool, text)));
}

void hwt_put_number(struct tree *tree, json_object *parent, const char *key, long double number)
{
    if (!isfinite((double)number)) {
        hwt_put_null(tree, parent, key);
    } else if (is_whole(number)) {
        put(tree, parent, key, json_object_new_uint64((uint64_t)number));
    } else {
        char text[NUMBER_TEXT_SIZE];
        hwt_number_for_programs(number, text);
        put(tree, parent, key, json_object_new_double_s((double)number, text));
    }
}

void hwt_put_flag(struct tree *tree, json_object *parent, const char *key, bool flag)
{
    put(tree, parent, key, json_object_new_boolean(flag));
}

void hwt_put_value(struct tree *tree, json_object *parent, const char *key, const struct figure *figure)
{
    if (hwt_is_measured(figure))
        hwt_put_number(tree, parent, key, figure->value);
    else
        hwt_put_null(tree, parent, key);
}

void hwt_put_interval(struct tree *tree, json_object *parent, const char *key, double low, double high)
{
    json_object *array = hwt_put_array(tree, parent, key);
    hwt_put_number(tree, array, nullptr, low);
    hwt_put_number(tree, array, nullptr, high);
}

void hwt_put_samples(struct tree *tree, json_object *parent, const char *key, struct samples samples)
{
    if (samples.count == 0)
        return;

    json_object *array = hwt_put_array(tree, parent, key);
    for (size_t i = 0; i < samples.count; i++)
        hwt_put_number(tree, array, nullptr, samples.items[i]);
}

void hwt_put_unit(struct tree *tree, json_object *object, const struct figure *figure)
{
    hwt_put_text(tree, object, "unit", figure->unit);
    if (tree->is_for_charts)
        hwt_put_text(tree, object, "dimension", hwt_dimension_names[figure->quantity.dimension]);
}

void hwt_put_format(struct tree *tree, json_object *object, const char *name)
{
    hwt_put_text(tree, object, "format", name);
    hwt_put_number(tree, object, "version", FORMAT_VERSION);
}

void hwt_put_machine(struct tree *tree, json_object *object, const struct machine *machine)
{
    hwt_put_text(tree, object, "cpu", machine->cpu);
    hwt_put_text(tree, object, "kernel", machine->kernel);
    hwt_put_text(tree, object, "host", machine->host);
}

/* Writes an object unless building it failed, and frees it together with its tree. */
static bool write_and_free(struct tree *tree, json_object *object, object_writer *write, void *context)
{
    bool written = false;
    if (object && !tree->pool.failed)
        written = write(object, context);

    json_object_put(object);
    hwt_pool_free(&tree->pool);
    return written;
}

int hwt_walk_view(const struct view *view, object_writer *write_head, object_writer *write_item,
                  void *context)
{
    struct tree head_tree = {.is_for_charts = view->is_for_charts};
    json_object *head = json_object_new_object();
    view->head(view->subject, &head_tree, head);
    if (!write_and_free(&head_tree, head, write_head, context))
        return -ENOMEM;

    for (size_t i = 0; i < view->item_count; i++) {
        struct tree item_tree = {.is_for_charts = view->is_for_charts};
        json_object *item = json_object_new_object();
        view->item(view->subject, i, &item_tree, item);
        if (!write_and_free(&item_tree, item, write_item, context))
            return -ENOMEM;
    }
    return 0;
}
