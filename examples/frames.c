/* A game's loop in which three frames stall, each for another reason. The report finds them:
 *     HWTALLY_OUTPUT=- ./frames        or        hwtally stat --regions -I 500 -- ./frames */
#include <hwtally.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static void move_sprites(int sprites)
{
    static volatile unsigned position;
    for (int step = 0; step < 100 * sprites; step++)
        position = position * 31 + 7;
    hwtally_region_items(sprites);
}

static void load_level(void)
{
    enum { LEVEL_BYTES = 40 << 20, PAGE_BYTES = 4096 };
    volatile char *level = malloc(LEVEL_BYTES);
    for (size_t at = 0; level && at < LEVEL_BYTES; at += PAGE_BYTES)
        level[at] = 1;
    free((void *)(uintptr_t)level);
}

static void wait_for_the_network(void)
{
    const struct timespec delay = {0, 30 * 1000 * 1000};
    nanosleep(&delay, NULL);
}

int main(void)
{
    for (int frame = 1; frame <= 5000; frame++) {
        HWTALLY_REGION("frame");
        move_sprites(frame == 4000 ? 100000 : 1000);
        if (frame == 1000)
            load_level();
        if (frame == 2500)
            wait_for_the_network();
    }
    return 0;
}
