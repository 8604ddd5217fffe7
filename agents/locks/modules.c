/* Turns an address into a file and an address in it, at once, so that it can be named after a dlclose. */
#include "hooks.h"
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MAX_BUILD_ID = 64, MAX_PATH = 1024 };

static char program_path[MAX_PATH];

void find_program(void)
{
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0 && getauxval(AT_EXECFN))
        strncpy(program_path, (const char *)getauxval(AT_EXECFN), sizeof program_path - 1);
}

static char *append_hex(char *end, uintptr_t number)
{
    if (number >= 16)
        end = append_hex(end, number / 16);
    *end = "0123456789abcdef"[number % 16];
    return end + 1;
}

/* A relative name says little once the program has changed directory, so ask the kernel what is mapped. */
static ssize_t copy_mapped_path(const tk_module *module, char *to)
{
    const ElfW(Ehdr) *header = (const void *)(uintptr_t)module->start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phoff != sizeof *header)
        return -1;
    const ElfW(Phdr) *segments = (const void *)(header + 1);
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_LOAD)
            continue;
        uintptr_t start = (uintptr_t)module->bias + segments[i].p_vaddr, mask = getauxval(AT_PAGESZ) - 1;
        char link[64];
        char *end = append_hex(stpcpy(link, "/proc/self/map_files/"), start & ~mask);
        *append_hex(stpcpy(end, "-"), (start + segments[i].p_filesz + mask) & ~mask) = '\0';
        return readlink(link, to, MAX_PATH);
    }
    return -1;
}

static NOINLINE uint64_t id_of(const tk_module *module)
{
    uint64_t key[3 + (MAX_BUILD_ID + MAX_PATH) / 8] = {KEY_MODULE};
    size_t build_id_len = module->build_id_len <= MAX_BUILD_ID ? module->build_id_len : 0;
    if (build_id_len > 0)
        memcpy(key + 3, module->build_id, build_id_len);
    char *path = (char *)(key + 3) + build_id_len;
    const char *name = module->path[0] != '\0' ? module->path : program_path;
    int saved_errno = errno;
    ssize_t mapped_len = name[0] == '/' ? -1 : copy_mapped_path(module, path);
    errno = saved_errno;
    size_t path_len = mapped_len > 0 ? (size_t)mapped_len : strnlen(name, MAX_PATH);
    if (mapped_len <= 0)
        memcpy(path, name, path_len);
    key[1] = build_id_len, key[2] = path_len;
    return tally(key, 3 + (build_id_len + path_len + 7) / 8, 0, NULL);
}

uint64_t place_of(uintptr_t address, struct module *recent)
{
    if (address < recent->start || address >= recent->end) {
        tk_module found;
        if (tk_module_at(address, &found) != TK_OK)
            return address & ~PLACE_IN_MODULE;
        uintptr_t start = (uintptr_t)found.start;
        *recent = (struct module){start, start + found.length, (uintptr_t)found.bias, id_of(&found)};
        tally(WORDS(KEY_LOADED, recent->id, recent->start, recent->end, recent->bias), 0, NULL);
    }
    uint64_t in_file = address - recent->bias;
    if (recent->id == 0 || in_file >> PLACE_MODULE_SHIFT != 0)
        return address;
    return PLACE_IN_MODULE | recent->id << PLACE_MODULE_SHIFT | in_file;
}

/* Another library may come to the same addresses, even before this call returns. */
HOOK(dlclose, void *handle)
{
    find_reals();
    trace_modules();
    forget_stacks();
    int result = CALL(real_dlclose, handle);
    forget_stacks();
    return result;
}
