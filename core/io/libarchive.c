#include "io/libarchive.h"

#include "base/library.h"

ptk_status ptk_libarchive_load(const char *path, const ptk_libarchive **out)
{
    static ptk_libarchive functions;
#define LIST(result, name, ...) {"archive_" #name, &functions.name},
    static const ptk_symbol SYMBOLS[] = {PTK_LIBARCHIVE_FUNCTIONS(LIST){0}};
    static bool is_loaded;
    *out = &functions;
    if (ptk_load_library_once(&is_loaded, (const char *[]){"libarchive.so.13", NULL}, SYMBOLS) != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "%s needs libarchive (Debian: libarchive13), or unpack it", path);
    return PTK_OK;
}
