#include "modules.h"
#include "keys.h"
#include "process.h"
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static char *append_hex(char *end, uintptr_t number)
{
    if (number >= 16)
        end = append_hex(end, number / 16);
    *end = "0123456789abcdef"[number % 16];
    return end + 1;
}

/* A relative name says little once the program has changed directory, and the kernel takes ld.so for a program that
 * was started through that. So ask it what is mapped. */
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

static NOINLINE uint32_t id_of(const tk_module *module, struct module_room *room)
{
    *room = (struct module_room){{KEY_MODULE}};
    size_t build_id_len = module->build_id_len <= MAX_BUILD_ID ? module->build_id_len : 0;
    if (build_id_len > 0)
        memcpy(room->key + 3, module->build_id, build_id_len);
    char *path = (char *)(room->key + 3) + build_id_len;
    const char *name = module->path;
    int saved_errno = errno;
    if (name[0] == '\0' && getauxval(AT_BASE) != 0)
        name = process.program_path;
    ssize_t mapped_len = name[0] == '/' || process.is_sandboxed ? -1 : copy_mapped_path(module, path);
    if (name[0] == '\0' && getauxval(AT_EXECFN) != 0)
        name = (const char *)getauxval(AT_EXECFN);
    errno = saved_errno;
    size_t path_len = mapped_len > 0 ? (size_t)mapped_len : 0;
    for (; mapped_len <= 0 && path_len < MAX_PATH && name[path_len] != '\0'; path_len++)
        path[path_len] = name[path_len];
    room->key[1] = build_id_len, room->key[2] = path_len;
    return intern(room->key, 3 + (build_id_len + path_len + 7) / 8);
}

uint64_t place_of(uintptr_t address, struct module *recent, struct module_room *room)
{
    if (address < recent->start || address >= recent->end) {
        tk_module found;
        if (tk_module_at(address, &found) != TK_OK)
            return address & ~PLACE_IN_MODULE;
        uintptr_t start = (uintptr_t)found.start;
        uint64_t hash = mix(mix(mix(0, KEY_MODULE), start), LOAD(process.state->epoch));
        uint32_t id = cached_id(hash);
        *recent = (struct module){start, start + found.length, (uintptr_t)found.bias, id ? id : cache_id(hash, id_of(&found, room))};
    }
    uint64_t in_file = address - recent->bias;
    if (recent->id == 0 || in_file >> PLACE_MODULE_SHIFT != 0)
        return address;
    return PLACE_IN_MODULE | (uint64_t)recent->id << PLACE_MODULE_SHIFT | in_file;
}
