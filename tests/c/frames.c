/* Frames of the running process:  frames ALPHA OMEGA, with the libraries of unloading.c. */
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <tracekit/analysis.h>
#include <unistd.h>

static tk_space *space;

static __attribute__((noinline)) uintptr_t call_site(void) { return (uintptr_t)__builtin_return_address(0) - 1; }

static volatile uintptr_t site;
#define INLINED static inline __attribute__((always_inline)) void
INLINED inner(void) { site = call_site(); }
INLINED middle(void) { inner(); }
void scale(int factor) __asm__("_ZN3geo5scaleEi");
__attribute__((noinline)) void scale(int factor) { middle(), (void)factor; }
enum { SCALE_LINE = __LINE__ - 1 };

static void *inlined_calls_come_first(void *unused)
{
    tk_frame frames[4];
    size_t count;
    OK(tk_space_frames(space, site, 0, frames, COUNT(frames), &count, NULL));
    CHECK(count == 3 && strstr(frames[0].file, "tests/c/frames.c"));
    CHECK(strcmp(frames[0].function, "inner") == 0 && frames[0].line == SCALE_LINE - 3 && frames[0].flags == TK_FRAME_INLINED);
    CHECK(strcmp(frames[1].function, "middle") == 0 && frames[1].line == SCALE_LINE - 2);
    CHECK(strcmp(frames[2].function, "geo::scale(int)") == 0 && frames[2].line == SCALE_LINE && frames[2].flags == 0);

    EXPECT(TK_FULL, tk_space_frames(space, site, TK_FRAMES_MANGLED, frames, 2, &count, NULL));
    CHECK(count == 2 && strcmp(frames[0].function, "inner") == 0 && strcmp(frames[1].function, "_ZN3geo5scaleEi") == 0);
    EXPECT(TK_FULL, tk_space_frames(space, site, 0, NULL, 0, &count, NULL));
    CHECK(count == 0);
    return unused;
}

static const char *function_at(uint64_t address)
{
    static tk_error error;
    tk_frame frame;
    size_t count;
    return tk_space_frames(space, address, 0, &frame, 1, &count, &error) == TK_OK ? frame.function : error.message;
}

#define SAYS(address, text) check_at(strstr(function_at(address), text) != NULL, __FILE__, __LINE__, text, function_at(address))

static void an_address_never_gets_the_next_librarys_name(char **paths)
{
    void *library = dlopen(paths[0], RTLD_NOW);
    uintptr_t alpha = (uintptr_t)dlsym(library, "plugin_alpha");
    SAYS(alpha, "plugin_alpha");
    uint64_t pinned = tk_space_pin(space, alpha);
    CHECK(dlclose(library) == 0);
    SAYS(alpha, "plugin_alpha");

    library = dlopen(paths[1], RTLD_NOW);
    uintptr_t omega = (uintptr_t)dlsym(library, "plugin_omega");
    SAYS(alpha, omega == alpha ? "several libraries" : "plugin_alpha");
    SAYS(pinned, "plugin_alpha");
    SAYS(tk_space_pin(space, omega), "plugin_omega");
    CHECK(dlclose(library) == 0);
}

static void open_afresh(void)
{
    tk_space_close(space);
    OK(tk_space_open_process(NULL, &space));
}

static void nor_does_one_in_a_library_that_the_space_never_saw(char **paths)
{
    open_afresh();
    void *library = dlopen(paths[0], RTLD_NOW);
    uintptr_t alpha = (uintptr_t)dlsym(library, "plugin_alpha");
    CHECK(dlclose(library) == 0);
    library = dlopen(paths[1], RTLD_NOW);
    SAYS(alpha, alpha == (uintptr_t)dlsym(library, "plugin_omega") ? "several libraries" : "in no module");
    SAYS((uintptr_t)&site, "site");
    CHECK(dlclose(library) == 0);
}

static void a_library_keeps_its_names_when_its_file_is_replaced(char **paths)
{
    open_afresh();
    OK(tk_space_load_all(space, NULL, NULL));
    void *library = dlopen(paths[1], RTLD_NOW);
    OK(tk_space_refresh(space));
    uint64_t omega = tk_space_pin(space, (uintptr_t)dlsym(library, "plugin_omega"));
    CHECK(dlclose(library) == 0 && rename(paths[0], paths[1]) == 0);
    library = dlopen(paths[1], RTLD_NOW);
    uintptr_t alpha = (uintptr_t)dlsym(library, "plugin_alpha");
    OK(tk_space_refresh(space));
    SAYS(tk_space_pin(space, alpha), "plugin_alpha");
    tk_frame frame;
    size_t count;
    EXPECT(TK_DAMAGED, tk_space_frames(space, omega, 0, &frame, 1, &count, NULL));
    CHECK(count == 1 && strcmp(frame.function, "plugin_omega") == 0 && !frame.file);
    CHECK(dlclose(library) == 0);
}

/* A reader that mapped the file would die of SIGBUS. */
static void a_file_that_shrinks_gives_a_status(const char *path)
{
    tk_space *own;
    tk_frame frame;
    size_t count;
    OK(tk_space_open(NULL, &own));
    OK(tk_space_add(own, &(tk_module_options){.size = sizeof(tk_module_options), .path = path}));
    EXPECT(TK_NOT_FOUND, tk_space_frames(own, 1, 0, &frame, 1, &count, NULL));
    CHECK(truncate(path, 0) == 0);
    EXPECT(TK_DAMAGED, tk_space_frames(own, 0x1000, 0, &frame, 1, &count, NULL));
    CHECK(count == 1 && strcmp(frame.function, "plugin_alpha") == 0 && !frame.file);
    tk_space_close(own);
}

static void names_are_demangled_like_snprintf(void)
{
    char text[8] = "kept";
    CHECK(tk_demangle(NULL, "main", text, sizeof text) == 0 && strcmp(text, "kept") == 0);
    CHECK(tk_demangle(NULL, "_ZN3geo5scaleEi", text, sizeof text) == 15 && strcmp(text, "geo::sc") == 0);
    CHECK(tk_demangle(NULL, "_RNvCs1234_1a1b", text, sizeof text) == 4 && strcmp(text, "a::b") == 0);
    CHECK(tk_demangle(NULL, NULL, text, sizeof text) == 0);
    tk_symbols *symbols;
    tk_symbol symbol;
    tk_symbols_options options = {.size = sizeof options, .demangle = tk_demangle};
    OK(tk_symbols_build(&(tk_range){1, 1, "_Z1fv"}, 1, &options, &symbols));
    CHECK(tk_symbols_lookup(symbols, 1, &symbol) == TK_OK && strcmp(symbol.name, "f()") == 0);
    tk_symbols_close(symbols);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    OK(tk_space_open_process(NULL, &space));
    scale(argc);
    pthread_t other;
    CHECK(pthread_create(&other, NULL, inlined_calls_come_first, NULL) == 0);
    inlined_calls_come_first(NULL);
    CHECK(pthread_join(other, NULL) == 0);

    SAYS((uintptr_t)&site, "site");
    SAYS((uintptr_t)&other, "in no module");
#ifdef __x86_64__
    if (getauxval(AT_SYSINFO_EHDR))
        SAYS((uintptr_t)dlsym(dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD), "__vdso_time"), "time");
    an_address_never_gets_the_next_librarys_name(argv + 1);
    nor_does_one_in_a_library_that_the_space_never_saw(argv + 1);
    a_library_keeps_its_names_when_its_file_is_replaced(argv + 1);
    a_file_that_shrinks_gives_a_status(argv[2]);
#endif
    names_are_demangled_like_snprintf();

    size_t count;
    tk_frame frame;
    EXPECT(TK_BAD_ARGUMENT, tk_space_frames(NULL, site, 0, &frame, 1, &count, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_space_frames(space, site, 0, NULL, 1, &count, NULL));
    EXPECT(TK_BAD_ARGUMENT, tk_space_frames(space, site, 0, &frame, 1, NULL, NULL));
    EXPECT(TK_UNSUPPORTED, tk_space_frames(space, site, 2, &frame, 1, &count, NULL));
    tk_space_close(space);
    return 0;
}
