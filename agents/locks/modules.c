/* Turns an address into a file and an address in it, at once, so that it can be named after a dlclose. */
#include "hooks.h"
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MAX_BUILD_ID = 64, MAX_PATH = 1024 };

struct loaded {
    uintptr_t address, start, end, bias;
    const char *name;
    const ElfW(Phdr) *segments;
    size_t segment_count;
};

static char program_path[MAX_PATH];

void find_program(void)
{
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0 && getauxval(AT_EXECFN))
        strncpy(program_path, (const char *)getauxval(AT_EXECFN), sizeof program_path - 1);
}

#if __GLIBC_PREREQ(2, 35)
static bool find_loaded(struct loaded *loaded)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)loaded->address, &found) != 0)
        return false;
    loaded->start = (uintptr_t)found.dlfo_map_start, loaded->end = (uintptr_t)found.dlfo_map_end;
    loaded->bias = found.dlfo_link_map->l_addr, loaded->name = found.dlfo_link_map->l_name;
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    /* For the program itself, what was found may be any one of its segments. */
    if (loaded->name[0] == '\0')
        loaded->segments = (const void *)getauxval(AT_PHDR), loaded->segment_count = getauxval(AT_PHNUM);
    else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_phoff == sizeof *header)
        loaded->segments = (const void *)(header + 1), loaded->segment_count = header->e_phnum;
    return true;
}
#else
static int take_if_around(struct dl_phdr_info *module, size_t size, void *state)
{
    struct loaded *loaded = state;
    (void)size;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && loaded->address - start < segment->p_memsz) {
            *loaded = (struct loaded){loaded->address,   start,           start + segment->p_memsz, module->dlpi_addr,
                                      module->dlpi_name, module->dlpi_phdr, module->dlpi_phnum};
            return 1;
        }
    }
    return 0;
}

static bool find_loaded(struct loaded *loaded) { return dl_iterate_phdr(take_if_around, loaded) != 0; }
#endif

static size_t copy_build_id(const struct loaded *loaded, char *to)
{
    for (size_t i = 0; i < loaded->segment_count; i++) {
        const ElfW(Phdr) *segment = &loaded->segments[i];
        const char *notes = (const char *)(loaded->bias + segment->p_vaddr);
        size_t size = segment->p_type == PT_NOTE ? segment->p_filesz : 0, mask = segment->p_align == 8 ? 7 : 3;
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t contents = (at + sizeof *note + note->n_namesz + mask) & ~mask, len = note->n_descsz;
            if (note->n_namesz > size || len > size || contents + len > size)
                break;
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0 &&
                len <= MAX_BUILD_ID) {
                memcpy(to, notes + contents, len);
                return len;
            }
            at = (contents + len + mask) & ~mask;
        }
    }
    return 0;
}

static char *append_hex(char *end, uintptr_t number)
{
    if (number >= 16)
        end = append_hex(end, number / 16);
    *end = "0123456789abcdef"[number % 16];
    return end + 1;
}

/* A relative name says little once the program has changed folder, so ask the kernel what is mapped. */
static ssize_t copy_mapped_path(const struct loaded *loaded, char *to)
{
    for (size_t i = 0; i < loaded->segment_count; i++) {
        if (loaded->segments[i].p_type != PT_LOAD)
            continue;
        uintptr_t start = loaded->bias + loaded->segments[i].p_vaddr, mask = getauxval(AT_PAGESZ) - 1;
        char link[64];
        char *end = append_hex(stpcpy(link, "/proc/self/map_files/"), start & ~mask);
        *append_hex(stpcpy(end, "-"), (start + loaded->segments[i].p_filesz + mask) & ~mask) = '\0';
        return readlink(link, to, MAX_PATH);
    }
    return -1;
}

static NOINLINE uint64_t id_of(const struct loaded *loaded)
{
    uint64_t key[3 + (MAX_BUILD_ID + MAX_PATH) / 8] = {KEY_MODULE};
    size_t build_id_len = copy_build_id(loaded, (char *)(key + 3));
    char *path = (char *)(key + 3) + build_id_len;
    const char *name = loaded->name[0] != '\0' ? loaded->name : program_path;
    int saved_errno = errno;
    ssize_t mapped_len = name[0] == '/' ? -1 : copy_mapped_path(loaded, path);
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
        struct loaded loaded = {.address = address};
        if (!find_loaded(&loaded))
            return address & ~PLACE_IN_MODULE;
        *recent = (struct module){loaded.start, loaded.end, loaded.bias, id_of(&loaded)};
        tally(WORDS(KEY_LOADED, recent->id, loaded.start, loaded.end, loaded.bias), 0, NULL);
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
