/* A host that knows nothing of hwtally, and loads plugins that use it. Its arguments are steps, each a word
 * and a value. */
#include "workload.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *plugin;
static pthread_barrier_t barrier;
static pthread_t thread;
static bool has_thread;

static void call(const char *function, const char *argument)
{
    void (*address)(const char *) = nullptr;
    void *symbol = dlsym(plugin, function);
    memcpy(&address, &symbol, sizeof symbol);
    address(argument);
}

/* It exits after the last step. */
static void *work_and_stay(void *name)
{
    call("work", name);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return nullptr;
}

static size_t count_variables(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    return count;
}

/* Another thread's getenv would crash if the list were moved. */
static bool load(const char *path, int flags)
{
    char **environment = environ;
    size_t variables = count_variables();
    plugin = dlopen(path, RTLD_NOW | flags);
    return plugin && environ == environment && count_variables() == variables;
}

static bool take_step(const char *word, char *value)
{
    if (strcmp(word, "load") == 0 || strcmp(word, "load-globally") == 0)
        return load(value, word[4] ? RTLD_GLOBAL : RTLD_LOCAL);
    if (strcmp(word, "unload") == 0)
        return dlclose(plugin) == 0 && !dlopen(value, RTLD_NOW | RTLD_NOLOAD);
    if (strcmp(word, "descriptors") == 0)
        return printf("%d\n", count_descriptors()) > 0;
    if (strcmp(word, "keys") == 0) {
        for (long i = strtol(value, nullptr, 10); i > 0; i--)
            pthread_key_create(&(pthread_key_t){}, nullptr);
    } else if (strcmp(word, "thread") == 0) {
        has_thread = pthread_create(&thread, nullptr, work_and_stay, value) == 0;
        pthread_barrier_wait(&barrier);
    } else {
        call(word, value);
    }
    return true;
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&barrier, nullptr, 2);
    for (int i = 1; i + 1 < argc; i += 2)
        if (!take_step(argv[i], argv[i + 1]))
            return 1;
    if (has_thread) {
        pthread_barrier_wait(&barrier);
        pthread_join(thread, nullptr);
    }
    return 0;
}
