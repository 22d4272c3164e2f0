#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

ptk_status ptk_load_library(const char *const *files, const ptk_symbol *symbols)
{
    const char *const *file = files;
    void *library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        ptk_set_message("%s", dlerror());
    while (!library && *++file)
        library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return PTK_ERR_UNSUPPORTED;
    for (const ptk_symbol *symbol = symbols; symbol->name; symbol++) {
        const void *address = dlsym(library, symbol->name);
        if (!address)
            return ptk_fail(PTK_ERR_UNSUPPORTED, "%s is too old: it has no %s", *file, symbol->name);
        memcpy(symbol->pointer, &address, sizeof address);
    }
    return PTK_OK;
}

ptk_status ptk_load_library_once(bool *is_loaded, const char *const *files, const ptk_symbol *symbols)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const ptk_status status = *is_loaded ? PTK_OK : ptk_load_library(files, symbols);
    *is_loaded = status == PTK_OK;
    pthread_mutex_unlock(&lock);
    return status;
}
