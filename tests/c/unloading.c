/* A space while libraries come and go:  unloading ALPHA OMEGA
 * The two are built alike, and differ only in the name of their function, plugin_alpha or plugin_omega. */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

static tk_space *space;
static const char *paths[2];
static const char *const names[2] = {"plugin_alpha", "plugin_omega"};

static const char *name_at(uint64_t address)
{
    tk_symbol symbol;
    return tk_space_lookup(space, address, &symbol, NULL) == TK_OK && symbol.start == address ? symbol.name : "-";
}

#define NAMED(address, name) check_at(strcmp(name_at(address), name) == 0, __FILE__, __LINE__, name, name_at(address))

static uintptr_t function_of(void *library, int which)
{
    CHECK(library);
    return (uintptr_t)dlsym(library, names[which]);
}

static void one_library_takes_the_place_of_another(void)
{
    void *library = dlopen(paths[0], RTLD_NOW);
    uintptr_t alpha = function_of(library, 0);
    OK(tk_space_refresh(space));
    uint64_t pinned = tk_space_pin(space, alpha);
    CHECK(dlclose(library) == 0);
    NAMED(alpha, names[0]);

    library = dlopen(paths[1], RTLD_NOW);
    uintptr_t omega = function_of(library, 1);
    NAMED(omega, "-");
    uint64_t early = tk_space_pin(space, omega);
    OK(tk_space_refresh(space));
    NAMED(early, names[1]);
    NAMED(omega, names[1]);
    NAMED(tk_space_pin(space, omega), names[1]);
    NAMED(pinned, names[0]);
    CHECK(tk_space_pin(space, pinned) == pinned);

    tk_module old, new;
    OK(tk_space_find_module(space, pinned, &old));
    OK(tk_space_find_module(space, omega, &new));
    CHECK(strcmp(old.path, paths[0]) == 0 && pinned - old.bias == omega - new.bias && pinned - old.start < old.length);
    CHECK(dlclose(library) == 0);
}

static void a_library_that_no_refresh_saw_gets_no_name(void)
{
    OK(tk_space_refresh(space));
    void *library = dlopen(paths[0], RTLD_NOW);
    uint64_t unseen = tk_space_pin(space, function_of(library, 0));
    CHECK(dlclose(library) == 0);
    uint64_t in_nothing = tk_space_pin(space, unseen << 16 >> 16);
    library = dlopen(paths[1], RTLD_NOW);
    OK(tk_space_refresh(space));
    NAMED(unseen, "-");
    NAMED(in_nothing, "-");
    NAMED(tk_space_pin(space, function_of(library, 1)), names[1]);
    CHECK(dlclose(library) == 0);
}

static void a_module_has_an_end_and_a_build_id(void)
{
    extern char end;
    tk_module listed, direct;
    OK(tk_space_find_module(space, (uintptr_t)name_at, &listed));
    OK(tk_module_at((uintptr_t)&space, &direct));
    CHECK(listed.start == direct.start && listed.length == direct.length && listed.bias == direct.bias);
    CHECK(listed.start + listed.length == (uintptr_t)&end && *direct.path == '\0');
    CHECK(listed.build_id_len == 4 && memcmp(listed.build_id, "\x12\x34\xab\xcd", 4) == 0);
    CHECK(direct.build_id_len == 4 && memcmp(direct.build_id, listed.build_id, 4) == 0);
    EXPECT(TK_NOT_FOUND, tk_module_at((uintptr_t)&direct, &direct));
}

/* Whatever the other thread's refresh saw, a thread's own must show the library that it has just loaded. */
static void *load_and_look(void *which)
{
    for (int round = 0; round < 1500; round++) {
        void *library = dlopen(paths[(intptr_t)which], RTLD_NOW);
        uintptr_t function = function_of(library, (int)(intptr_t)which);
        OK(tk_space_refresh(space));
        NAMED(function, names[(intptr_t)which]);
        CHECK(dlclose(library) == 0);
    }
    return NULL;
}

static void refreshes_at_once_lose_nothing(void)
{
    pthread_t other;
    CHECK(pthread_create(&other, NULL, load_and_look, (void *)1) == 0);
    load_and_look(NULL);
    CHECK(pthread_join(other, NULL) == 0);
}

static void other_namespaces_are_seen(void)
{
#if __GLIBC_PREREQ(2, 35)
    uintptr_t apart = function_of(dlmopen(LM_ID_NEWLM, paths[0], RTLD_NOW), 0);
    OK(tk_space_refresh(space));
    NAMED(apart, names[0]);
#endif
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    paths[0] = argv[1], paths[1] = argv[2];
    OK(tk_space_open_process(NULL, &space));
    one_library_takes_the_place_of_another();
    a_library_that_no_refresh_saw_gets_no_name();
    a_module_has_an_end_and_a_build_id();
    refreshes_at_once_lose_nothing();
    other_namespaces_are_seen();
    tk_space_close(space);
    return 0;
}
