#include "format/view.h"

#include "sys/process.h"
#include "sys/storage.h"

#include <locale.h>
#include <stdlib.h>

struct job {
    writer *write;
    const struct view *view;
    bool colour;
};

int hwt_draw_page(const struct view *view, FILE *stream, void (*draw)(struct page *, FILE *, const void *),
                  const void *context)
{
    struct page page = {0};
    view->lay_out(view->subject, &page);
    if (!page.pool.failed)
        draw(&page, stream, context);
    int result = page.pool.failed ? -ENOMEM : 0;
    hwt_pool_free(&page.pool);
    return result;
}

static int write_in_c_locale(FILE *stream, const void *context)
{
    const struct job *job = context;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return -ENOMEM;
    locale_t before = uselocale(plain);
    int result = job->write(job->view, stream, job->colour);
    uselocale(before);
    freelocale(plain);
    return result;
}

/* Written in one piece, since stderr has no buffer and may be shared with other processes. */
int hwt_write_to_stream(writer *write, const struct view *view, FILE *stream)
{
    const char *terminal = hwt_sys_environment("TERM");
    struct job job = {write, view,
                      hwt_sys_is_terminal(stream) && !hwt_sys_environment("NO_COLOR") &&
                          !(terminal && strcmp(terminal, "dumb") == 0)};
    char *bytes = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&bytes, &length);
    if (!memory)
        return -ENOMEM;
    int result = write_in_c_locale(memory, &job);
    if (ferror(memory))
        result = -ENOMEM;
    if (fclose(memory) != 0 || !bytes)
        result = -ENOMEM;
    if (result == 0)
        result = hwt_sys_write_stream(stream, bytes, length);
    free(bytes);
    return result;
}

int hwt_write_to_file(writer *write, const struct view *view, const char *path)
{
    return hwt_sys_write_file(path, write_in_c_locale, &(struct job){write, view, false});
}
