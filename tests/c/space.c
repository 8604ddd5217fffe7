/* Address spaces. Runs in tests/data:  space LIBRARY OTHER_BUILD_OF_IT */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/auxv.h>

static tk_space *space;
static watched_heap heap;
static const tk_allocator allocator = {watched_resize, &heap};
static int a_variable = 1;

static const char *name_at(uint64_t address)
{
    tk_symbol symbol;
    return tk_space_lookup(space, address, &symbol, NULL) == TK_OK ? symbol.name : "-";
}

#define NAMED(address, name) check_at(strcmp(name_at((uintptr_t)(address)), name) == 0, __FILE__, __LINE__, name, name_at((uintptr_t)(address)))

/* Longer than the first buffer that it is offered. */
static size_t widen_main(void *user, const char *name, char *text, size_t capacity)
{
    return strcmp(name, "main") == 0 ? (size_t)snprintf(text, capacity, "%-2000s", (const char *)user) : 0;
}

static void count_damage(void *count, const tk_error *error)
{
    CHECK(strstr(error->message, "; referenced by rom.oby, line "));
    ++*(int *)count;
}

static void modules_are_read_lazily_and_once(void)
{
    tk_symbols_options options = {.size = sizeof options, .allocator = &allocator, .demangle = widen_main, .demangle_user = "Main()"};
    OK(tk_space_open(&options, &space));
    tk_module_options modules[] = {
        {.path = "maps/armlink-rvct22-layout.dll.map", .start = 0x70000000, .bias = 0x70000000, .flags = TK_SYMBOLS_FROM_LOWEST},
        {.path = "maps/gnu-2.40-cortex-m.map", .start = 0x8000000, .length = 0x1400},
        {.path = "rastro/g1-sync/sync.txt", .start = 0x70000100, .length = 1, .referrer = "rom.oby", .referrer_line = 9},
        {.path = "gone.dll.map", .start = 0x100, .referrer = "rom.oby", .referrer_line = 12},
    };
    tk_error error;
    for (size_t i = 0; i < COUNT(modules); i++) {
        modules[i].size = sizeof *modules;
        OK(tk_space_add(space, &modules[i]));
    }
    CHECK(heap.live_bytes < 6000);
    tk_symbol symbol;
    EXPECT(TK_IO, tk_space_lookup(space, 0x100, &symbol, &error));
    CHECK(strstr(error.message, "/gone.dll.map: cannot read: No such file or directory; referenced by rom.oby, line 12"));

    NAMED(0x7000004e, "CGauge::NewL()");
    CHECK(strncmp(name_at(0x80013e0), "Main() ", 7) == 0 && strlen(name_at(0x80013e0)) == 2000);
    NAMED(0x8001400, "-");
    NAMED(0x10, "-");
    int damaged = 0;
    EXPECT(TK_DAMAGED, tk_space_load_all(space, count_damage, &damaged));
    size_t requests = heap.requests;
    EXPECT(TK_UNKNOWN_FORMAT, tk_space_lookup(space, 0x70000100, &symbol, NULL));
    NAMED(0x80013c0, "f");
    CHECK(damaged == 2 && heap.requests == requests);
    tk_space_close(space);
    CHECK(heap.live_bytes == 0);
}

static atomic_int lookups_in_handler, is_done;

static void look_up(int number)
{
    if (number && strcmp(name_at((uintptr_t)look_up), "look_up") != 0)
        abort();
    lookups_in_handler++;
}

static void *interrupt_until_done(void *thread)
{
    while (!is_done) {
        look_up(1);
        pthread_kill(*(pthread_t *)thread, SIGUSR1);
    }
    return NULL;
}

static void the_process_follows_dlopen(const char *library)
{
    OK(tk_space_open_process(NULL, &space));
    NAMED(name_at, "name_at");
    NAMED(&a_variable, "a_variable");
    CHECK(strstr(name_at((uintptr_t)dlsym(RTLD_DEFAULT, "qsort")), "qsort"));
    tk_module module;
    tk_symbol symbol;
    if (getauxval(AT_SYSINFO_EHDR))
        EXPECT(TK_NOT_FOUND, tk_space_lookup(space, getauxval(AT_SYSINFO_EHDR) + 1, &symbol, NULL));
    OK(tk_space_load_all(space, NULL, NULL));

    pthread_t self = pthread_self(), other;
    CHECK(signal(SIGUSR1, look_up) != SIG_ERR && pthread_create(&other, NULL, interrupt_until_done, &self) == 0);
    for (int round = 0; round < 50 || lookups_in_handler < 100; round++) {
        void *handle = dlopen(library, RTLD_NOW);
        uintptr_t function = (uintptr_t)dlsym(handle, "a_function_whose_name_is_long_enough_to_wrap");
        NAMED(function, "-");
        OK(tk_space_refresh(space));
        const char *name = name_at(function);
        OK(tk_space_find_module(space, function, &module));
        CHECK(strcmp(module.path, library) == 0 && module.start == module.bias);
        CHECK(dlclose(handle) == 0);
        OK(tk_space_refresh(space));
        EXPECT(TK_NOT_FOUND, tk_space_find_module(space, function, &module));
        CHECK(strcmp(name, "a_function_whose_name_is_long_enough_to_wrap") == 0);
    }
    is_done = 1;
    CHECK(pthread_join(other, NULL) == 0 && signal(SIGUSR1, SIG_IGN) != SIG_ERR);
    tk_space_close(space);
}

static void a_replaced_library_gives_no_wrong_names(const char *library, const char *other_build)
{
    uintptr_t function = (uintptr_t)dlsym(dlopen(library, RTLD_NOW), "outer");
    CHECK(function && rename(other_build, library) == 0);
    tk_symbol symbol;
    tk_error error;
    OK(tk_space_open_process(NULL, &space));
    EXPECT(TK_CORRUPT, tk_space_lookup(space, function, &symbol, &error));
    CHECK(strstr(error.message, "libshapes.so: file has been replaced"));
    tk_space_close(space);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    modules_are_read_lazily_and_once();
    the_process_follows_dlopen(argv[1]);
    a_replaced_library_gives_no_wrong_names(argv[1], argv[2]);
    return 0;
}
