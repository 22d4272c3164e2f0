#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[PTK_MESSAGE_SIZE];

const char *ptk_error_message(void)
{
    return message;
}

/* Goes through a copy, because an argument may be the message itself. */
__attribute__((format(printf, 1, 0))) static void compose(const char *format, va_list arguments, const char *cause)
{
    char text[PTK_MESSAGE_SIZE];
    const int length = vsnprintf(text, sizeof text, format, arguments);
    if (cause && length >= 0 && (size_t)length + 3 < sizeof text) {
        const int room = (int)sizeof text - length - 3;
        snprintf(text + length, sizeof text - (size_t)length, ": %.*s", room, cause);
    }
    memcpy(message, text, strlen(text) + 1);
}

void ptk_set_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, NULL);
    va_end(arguments);
}

void ptk_prefix_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, message);
    va_end(arguments);
}
