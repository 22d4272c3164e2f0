/* What happens around every call of the driver: one lock, the common checks, and failures on request. */
#pragma once

#include "base/status.h"
#include "emulator/driver/errors.h"

#include <stdbool.h>

typedef enum emu_call_traits {
    EMU_STARTS = 0,
    EMU_AFTER_START = 1,
    EMU_IN_CONTEXT = 2 | EMU_AFTER_START,
    EMU_BREAKS_CAPTURE = 4, /* it is refused while the thread captures a stream */
    /* It takes effect even when it reports a failure, so that whatever remains at exit is the program's leak. */
    EMU_RELEASES = 8,
} emu_call_traits;

/* Yields the error of the enclosing function of the vendor's API, whose work is `call`. */
#define EMU_CALL(traits, call) ((int)emu_leave(emu_enter(__func__, traits) ? (call) : EMU_OK))
bool emu_enter(const char *function, int traits);
emu_error emu_leave(emu_error result);
/* Whether the present call will report a failure whatever it does. */
bool emu_call_is_doomed(void);

/* For a mistake of the program. Prints it, yields `error`, and makes the process end with EMU_EXIT_STATUS. */
PTK_PRINTF(2) emu_error emu_complain(emu_error error, const char *format, ...);
/* NULL for a code that is not in EMU_ERRORS. */
const char *emu_explain(int error);
