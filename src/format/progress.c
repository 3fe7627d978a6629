/* The bar is one line of a terminal, which each drawing writes over. */
#include "format/progress.h"

#include "sys/clock.h"
#include "sys/storage.h"

#include <math.h>
#include <string.h>

#define ERASE_REST_OF_LINE "\033[K"
constexpr int BAR_WIDTH = 30;
constexpr int LONGEST_LABEL = 40;
constexpr int REDRAW_EVERY_NS = 100'000'000;

void hwt_progress_turn_on(struct progress *progress)
{
    progress->is_on = hwt_sys_is_terminal(stderr);
}

/* A name may hold characters that would steer the terminal, or be wider than the line. */
static int plain_length(const char *label)
{
    int length = 0;
    while (length < LONGEST_LABEL && label[length] >= ' ' && label[length] <= '~')
        length++;
    return length;
}

void hwt_progress_draw(struct progress *progress, double more)
{
    if (!progress->is_on)
        return;
    uint64_t now = hwt_sys_now();
    if (progress->is_drawn && now - progress->drawn_ns < REDRAW_EVERY_NS)
        return;
    progress->is_drawn = true;
    progress->drawn_ns = now;

    double share = fmin(((double)progress->jobs_done + more) / fmax((double)progress->job_count, 1), 1);
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', (size_t)(share * BAR_WIDTH));

    const char *label = progress->label ? progress->label : "";
    fprintf(stderr, "\r[%-*s] %3.0f%% %.*s" ERASE_REST_OF_LINE, BAR_WIDTH, bar, 100 * share,
            plain_length(label), label);
}

void hwt_progress_erase(struct progress *progress)
{
    if (progress->is_drawn)
        fputs("\r" ERASE_REST_OF_LINE, stderr);
    progress->is_drawn = false;
}
