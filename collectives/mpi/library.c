#include "collectives/mpi/library.h"

#include "base/library.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

ptk_mpi_library ptk_mpi;

/* Up to the first of `ends`, with single spaces. */
static void abridge(const char *text, const char *ends, char *out, size_t size)
{
    size_t length = 0;
    for (; !strchr(ends, *text) && length + 1 < size; text++)
        if (!isspace((unsigned char)*text))
            out[length++] = *text;
        else if (length > 0 && out[length - 1] != ' ')
            out[length++] = ' ';
    out[length] = '\0';
}

static ptk_status bind_handles(const char *file, ptk_mpi_library *out)
{
    for (int i = 0; i < PTK_MPI_HANDLE_COUNT; i++) {
        const char *symbol = out->abi->handles[i].symbol;
        /* A program that links the library has its own copies of these objects, and the library uses those. */
        const void *address = symbol ? dlsym(RTLD_DEFAULT, symbol) : NULL;
        if (symbol && !address && !(address = dlsym(out->loaded, symbol)))
            return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has no %s", file, symbol);
        out->handles[i] = symbol ? (ptk_mpi_handle)address : out->abi->handles[i].value;
    }
    return PTK_OK;
}

ptk_status ptk_mpi_bind(void *loaded, const char *file, ptk_mpi_library *out)
{
    *out = (ptk_mpi_library){.loaded = loaded};
#define SYMBOL(name, ...) {"MPI_" #name, &out->name},
    const ptk_symbol symbols[] = {PTK_MPI_FUNCTIONS(SYMBOL){0}};
    for (const ptk_symbol *symbol = symbols; symbol->name; symbol++) {
        const void *address = dlsym(loaded, symbol->name);
        if (!address)
            return ptk_fail(PTK_ERR_UNSUPPORTED, "%s is no library of MPI 3 or later: it has no %s", file,
                            symbol->name);
        memcpy(symbol->pointer, &address, sizeof address);
    }
    char version[PTK_MPI_TEXT_SIZE] = "";
    int length;
    out->Get_library_version(version, &length);
    abridge(version, ",\n", out->name, sizeof out->name);
    if (ptk_open_mpi_abi.describes(loaded, version))
        out->open_mpi_release = dlsym(loaded, "MPI_Session_init") ? 5 : 4;
    for (const ptk_mpi_abi *const *abi = ptk_mpi_abis; *abi && !out->abi; abi++)
        if ((*abi)->describes(loaded, version))
            out->abi = *abi;
    if (!out->abi)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s (%s) has the interface of neither Open MPI, MPICH nor the standard",
                        file, out->name);
    return bind_handles(file, out);
}

ptk_status ptk_mpi_check(const char *call, int result)
{
    if (result == 0)
        return PTK_OK;
    char text[PTK_MPI_TEXT_SIZE] = "", line[256];
    int length;
    ptk_mpi.Error_string(result, text, &length);
    abridge(text, ",\n", line, sizeof line);
    return ptk_fail(PTK_ERR_PEER, "%s failed: %s", call, line);
}
