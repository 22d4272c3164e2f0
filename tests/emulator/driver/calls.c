#include "emulator/driver/calls.h"

#include "emulator/driver/devices.h"
#include "emulator/driver/graphs.h"
#include "emulator/driver/settings.h"
#include "emulator/driver/statistics.h"
#include "emulator/executor/host_memory.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *present_function;
static emu_error present_failure;
static int complaints;
static int64_t matches; /* calls of the function that is to fail */

#define LIST_ERROR(name, code, cuda, hip, sticks, text) {code, sticks, text},
static const struct known_error {
    int code;
    bool sticks;
    const char *text;
} ERRORS[] = {EMU_ERRORS(LIST_ERROR){-1, false, NULL}};

static const struct known_error *look_up(int code)
{
    const struct known_error *error = ERRORS;
    while (error->text && error->code != code)
        error++;
    return error;
}

const char *emu_explain(int error)
{
    return look_up(error)->text;
}

emu_error emu_complain(emu_error error, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "emulator: %s: %s\n", present_function, text);
    complaints++;
    if (look_up(error)->sticks)
        emu_ruin_context(error);
    return error;
}

static emu_error fail_on_request(void)
{
    const emu_settings *settings = emu_get_settings();
    const char *wanted = settings->failure.function;
    if ((strcmp(wanted, "any") != 0 && strcmp(wanted, present_function) != 0) || ++matches != settings->failure.call)
        return EMU_OK;
    const emu_error error = (emu_error)settings->failure.error;
    fprintf(stderr, "emulator: %s fails on request\n", present_function);
    if (look_up(error)->sticks)
        emu_ruin_context(error);
    return error;
}

static emu_error check_state(int traits)
{
    if (traits & EMU_AFTER_START)
        EMU_TRY(emu_check_started());
    if ((traits & EMU_IN_CONTEXT) == EMU_IN_CONTEXT)
        EMU_TRY(emu_check_context());
    return traits & EMU_BREAKS_CAPTURE ? emu_check_thread_not_capturing() : EMU_OK;
}

bool emu_enter(const char *function, int traits)
{
    pthread_mutex_lock(&lock);
    present_function = function;
    emu_counters.calls++;
    const emu_error requested = fail_on_request();
    present_failure = check_state(traits);
    if (present_failure)
        return false;
    present_failure = requested || (traits & EMU_IN_CONTEXT) != EMU_IN_CONTEXT ? requested : emu_context_error();
    return !present_failure || traits & EMU_RELEASES;
}

bool emu_call_is_doomed(void)
{
    return present_failure != EMU_OK;
}

emu_error emu_leave(emu_error result)
{
    result = present_failure ? present_failure : result;
    pthread_mutex_unlock(&lock);
    return result;
}

/* A program may ignore an error, so the exit status has the last word. */
__attribute__((destructor)) static void pass_verdict(void)
{
    if (!emu_counters.calls)
        return;
    present_function = "at exit";
    emu_report_leaks();
    emu_write_statistics();
    const emu_settings *settings = emu_get_settings();
    if (matches < settings->failure.call)
        fprintf(stderr, "emulator: PTK_EMULATOR_FAIL did nothing: there were %lld calls of %s\n", (long long)matches,
                settings->failure.function);
    if (complaints)
        emu_give_up("the program made %d mistake%s", complaints, complaints == 1 ? "" : "s");
}
