/* Hooks on the dynamic loader. */
#include "identity.h"
#include "trace.h"
#include <dlfcn.h>
#include <string.h>

/* Such a library finds the C library's functions before the agent's. */
static NOINLINE void note_if_unseen(const char *path, bool is_unseen)
{
    find_reals();
    if (!is_unseen || !path || !start_file() || file.header->unseen_library[0] != '\0')
        return;
    size_t len = strlen(path), kept = MIN(len, sizeof file.header->unseen_library - 1);
    memcpy(file.header->unseen_library, path + len - kept, kept);
}

REAL(dlopen);
REAL(dlmopen);

/* The loader searches by its caller's paths, so these two must end in a jump. The agent's flags see to that. */

EXPORT_AS(void *, dlopen, const char *path, int flags)
{
    note_if_unseen(path, flags & RTLD_DEEPBIND);
    return ((void *(*)(const char *, int))real_dlopen.function)(path, flags);
}

EXPORT_AS(void *, dlmopen, Lmid_t space, const char *path, int flags)
{
    note_if_unseen(path, space != LM_ID_BASE || flags & RTLD_DEEPBIND);
    return ((void *(*)(Lmid_t, const char *, int))real_dlmopen.function)(space, path, flags);
}

/* Another library may come to the same addresses, even before this call returns. */
HOOK(dlclose, void *handle)
{
    find_reals();
    trace_modules();
    advance_epoch();
    int result = CALL(real_dlclose, handle);
    advance_epoch();
    end_unloaded_lifetimes();
    return result;
}
