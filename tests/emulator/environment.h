/* Runs the real program with other settings and other libraries. */
#pragma once

#include "workspace.h"

/* `settings` are NAME=value between spaces. They hold for this one run. */
outcome run_with(const char *settings, const char *command);

/* These give a setting under which those libraries cannot be loaded, or lack every function, whatever the machine has.
 * The list ends with NULL. A test is skipped if a library's path is absolute and exists. */
const char *without_libraries(const char *const *files);
const char *with_empty_libraries(const char *const *files);
