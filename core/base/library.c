#include "base/library.h"

#include <dlfcn.h>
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
