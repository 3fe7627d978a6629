/* The bar is one line of a terminal, which each drawing writes over. */
#include "progress.h"

#include "sys/clock.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define ERASE_REST_OF_LINE "\033[K"
constexpr int BAR_WIDTH = 30;
constexpr int REDRAW_EVERY_NS = 100'000'000;

void hwt_progress_draw(void *context, double share_of_stage)
{
    struct progress *progress = context;
    uint64_t now = hwt_sys_now();
    if (progress->is_drawn && now - progress->drawn_ns < REDRAW_EVERY_NS)
        return;
    progress->is_drawn = true;
    progress->drawn_ns = now;

    double share = ((double)progress->stages_done + fmin(share_of_stage, 1)) / (double)progress->stage_count;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', (size_t)(share * BAR_WIDTH));

    const char *label = progress->stage_count > 1 ? progress->stage_name : "";
    fprintf(stderr, "\r[%-*s] %3.0f%% %.40s" ERASE_REST_OF_LINE, BAR_WIDTH, bar, 100 * share, label);
}

void hwt_progress_erase(const struct progress *progress)
{
    if (progress->is_drawn)
        fputs("\r" ERASE_REST_OF_LINE, stderr);
}
