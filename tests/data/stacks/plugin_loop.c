/* Two threads each load, call and unload a plugin, so the two keep taking each other's place:  plugin_loop ALPHA OMEGA */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((always_inline)) static inline void *use(const char *path, const char *name)
{
    for (int round = 0; round < 600; round++) {
        void *plugin = dlopen(path, RTLD_NOW), *(*function)(size_t) = dlsym(plugin, name);
        free(function(1000));
        dlclose(plugin);
    }
    return NULL;
}

__attribute__((noinline)) void *use_first(void *path) { return use(path, "alpha"); }
__attribute__((noinline)) void *use_second(void *path) { return use(path, "omega"); }

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_create(&thread, NULL, use_first, argv[1]);
    use_second(argv[argc - 1]);
    pthread_join(thread, NULL);
    puts("done");
    return 0;
}
