/* Marks the phases of a threaded program. The markers are dormant unless it is run as
 *     HWTALLY_OUTPUT=- ./regions        or        hwtally stat --regions -- ./regions */
#include <hwtally.h>
#include <pthread.h>
#include <stdlib.h>

static int ascending(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

static void *sort_numbers(void *how_many)
{
    HWTALLY_REGION("job");
    size_t count = *(const size_t *)how_many;
    int *numbers = malloc(count * sizeof *numbers);
    if (!numbers)
        return NULL;
    hwtally_region_begin("fill");
    for (size_t i = 0; i < count; i++)
        numbers[i] = (int)(i * 2654435761U % 1000003);
    hwtally_region_end("fill");
    hwtally_region_begin("sort");
    qsort(numbers, count, sizeof *numbers, ascending);
    hwtally_region_end("sort");
    free(numbers);
    return NULL;
}

int main(void)
{
    size_t counts[] = {100000, 300000};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, sort_numbers, &counts[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
