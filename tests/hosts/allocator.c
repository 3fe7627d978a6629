/* A replacement for malloc with markers inside its lock. It aborts if a marker calls it, and it holds the
 * lock across a fork as real ones do. It prints the number of begins that succeeded before its end. */
#include <hwtally.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_realloc(void *memory, size_t size);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static thread_local bool is_inside;
static thread_local bool is_marking;
static atomic_int begins;

__attribute__((visibility("default"))) void *realloc(void *memory, size_t size)
{
    if (is_inside)
        abort();
    is_inside = true;
    pthread_mutex_lock(&lock);

    /* New names make the library's index grow. */
    char name[16];
    snprintf(name, sizeof name, "size %zu", size % 1000);
    bool began = is_marking && hwtally_region_begin(name) == 0;
    memory = __libc_realloc(memory, size);
    if (began)
        hwtally_region_end(name);
    begins += began;

    pthread_mutex_unlock(&lock);
    is_inside = false;
    return memory;
}

__attribute__((visibility("default"))) void *malloc(size_t size)
{
    return realloc(nullptr, size);
}

__attribute__((visibility("default"))) void *calloc(size_t count, size_t size)
{
    void *memory = realloc(nullptr, count * size);
    return memory ? memset(memory, 0, count * size) : nullptr;
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void give_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Before the library's handlers, so that this lock is taken after any of the library's. */
static void watch_forks(void)
{
    pthread_atfork(take_lock, give_lock, give_lock);
}
__attribute__((section(".preinit_array"), used)) static void (*const before_libraries)(void) = watch_forks;

static void *allocate(void *unused)
{
    is_marking = true;
    for (size_t size = 1; size <= 200; size++)
        free(malloc(size));
    is_marking = false;
    return unused;
}

int main(void)
{
    for (int round = 0; round < 20; round++) {
        pthread_t threads[3];
        for (size_t i = 0; i < 3; i++)
            pthread_create(&threads[i], nullptr, allocate, nullptr);
        if (fork() == 0)
            _exit(0);
        wait(nullptr);
        for (size_t i = 0; i < 3; i++)
            pthread_join(threads[i], nullptr);
    }
    printf("%d\n", begins);
    return 0;
}
