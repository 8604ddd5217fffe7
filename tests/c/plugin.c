/* A plugin that leaves a recorder open, and with -DHOST a program that unloads it before its thread exits. */
#include "check.h"

#ifdef HOST
#include <dlfcn.h>
#include <pthread.h>

static void *use_and_unload(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin && dlclose(plugin) == 0);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    return argc != 2 || pthread_create(&thread, NULL, use_and_unload, argv[1]) || pthread_join(thread, NULL);
}
#else
__attribute__((constructor)) static void start(void)
{
    tk_recorder *recorder;
    OK(tk_recorder_open_folder("trace", NULL, &recorder, NULL));
    OK(tk_record_switch(recorder, 1));
}
#endif
