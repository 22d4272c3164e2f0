/* Libraries that are loaded at run time, so that one binary starts on machines that lack them. */
#pragma once

#include "base/status.h"

#include <stdbool.h>

typedef struct ptk_symbol {
    const char *name;
    void *pointer; /* where its address goes */
} ptk_symbol;

/* With a list X(function) of what a header declares, these make a struct's members, and the symbols that fill them. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is declared
#define PTK_FUNCTION_MEMBER(name) __typeof__(&name) name;
#define PTK_FUNCTION_SYMBOL(table, name) {#name, &(table).name},

/* Loads the first of `files` that loads, for good. Both lists end with NULL. */
ptk_status ptk_load_library(const char *const *files, const ptk_symbol *symbols);
/* The same from any thread, unless *is_loaded says that it has succeeded before. */
ptk_status ptk_load_library_once(bool *is_loaded, const char *const *files, const ptk_symbol *symbols);
