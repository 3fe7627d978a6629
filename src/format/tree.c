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

static json_object *attach(struct tree *tree, json_object *parent, const char *key, json_object *child)
{
    const unsigned constant_and_new = JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT;
    if (parent && (key ? json_object_object_add_ex(parent, key, child, constant_and_new)
                       : json_object_array_add(parent, child)) == 0)
        return child;
    json_object_put(child);
    tree->pool.failed = true;
    return NULL;
}

static json_object *put(struct tree *tree, json_object *parent, const char *key, json_object *child)
{
    return attach(tree, child ? parent : NULL, key, child);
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
        attach(tree, parent, key, NULL);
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

void hwt_put_numbers(struct tree *tree, json_object *parent, const char *key, const double *numbers,
                     size_t count)
{
    json_object *array = hwt_put_array(tree, parent, key);
    for (size_t i = 0; i < count; i++)
        hwt_put_number(tree, array, NULL, numbers[i]);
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

int hwt_walk_view(const struct view *view, bool (*write)(json_object *object, long index, void *context),
                  void *context)
{
    bool failed = false;
    for (long index = -1; index < (long)view->item_count && !failed; index++) {
        struct tree tree = {.is_for_charts = view->is_for_charts};
        json_object *object = json_object_new_object();
        if (index < 0)
            view->head(view->subject, &tree, object);
        else
            view->item(view->subject, (size_t)index, &tree, object);
        failed = !object || tree.pool.failed || !write(object, index, context);
        json_object_put(object);
        hwt_pool_free(&tree.pool);
    }
    return failed ? -ENOMEM : 0;
}
