#include "io/json.h"

#include "base/memory.h"
#include "io/file.h"
#include "io/input.h"

#include <iconv.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static ptk_status parse(const char *path, const char *text, size_t size, json_t **out)
{
    static const char BYTE_ORDER_MARK[] = {'\xef', '\xbb', '\xbf'};
    const size_t mark = sizeof BYTE_ORDER_MARK;
    const size_t start = size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    json_error_t error;
    *out = json_loadb(text + start, size - start, JSON_REJECT_DUPLICATES, &error);
    if (!*out)
        return ptk_fail(PTK_ERR_INPUT, "%s:%d:%d: invalid JSON: %s", path, error.line, error.column, error.text);
    return PTK_OK;
}

/* Windows PowerShell writes UTF-16, with a byte order mark. */
static bool is_utf16(const char *text, size_t size)
{
    return size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
}

static ptk_status parse_utf16(const char *path, char *text, size_t size, json_t **out)
{
    size_t room = size / 2 * 3;
    char *utf8;
    PTK_TRY(PTK_ALLOCATE(utf8, room));
    char *end = utf8;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool is_open = (intptr_t)converter != -1;
    const ptk_status status = is_open && iconv(converter, &text, &size, &end, &room) != (size_t)-1
                                  ? parse(path, utf8, (size_t)(end - utf8), out)
                                  : ptk_fail(PTK_ERR_INPUT, "%s cannot be read as UTF-16; save it as UTF-8", path);
    if (is_open)
        iconv_close(converter);
    free(utf8);
    return status;
}

ptk_status ptk_json_parse(const char *path, char *text, size_t size, json_t **out)
{
    *out = NULL;
    return is_utf16(text, size) ? parse_utf16(path, text, size, out) : parse(path, text, size, out);
}

ptk_status ptk_json_load(const char *path, json_t **out)
{
    *out = NULL;
    uint8_t *bytes;
    size_t size;
    ptk_status status = ptk_file_read_whole(path, "a JSON file", PTK_JSON_MAX_BYTES, &bytes, &size);
    if (status == PTK_OK)
        status = ptk_json_parse(path, (char *)bytes, size, out);
    free(bytes);
    return status;
}

static ptk_status save_line(const char *path, const char *text)
{
    ptk_output *output;
    PTK_TRY(ptk_output_open(path, &output));
    const ptk_status status = ptk_output_write(output, text, strlen(text));
    return ptk_output_finish(output, status == PTK_OK ? ptk_output_write(output, "\n", 1) : status);
}

ptk_status ptk_json_save(const char *path, const json_t *value)
{
    char *text = json_dumps(value, JSON_INDENT(2));
    if (!text)
        return ptk_fail(PTK_ERR_ARGUMENT, "cannot write %s: its content cannot be encoded as JSON", path);
    const ptk_status status = save_line(path, text);
    free(text);
    return status;
}

json_t *ptk_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static void drop_on_failure(json_t **container, int failed)
{
    if (failed) {
        json_decref(*container);
        *container = NULL;
    }
}

void ptk_json_append(json_t **array, json_t *value)
{
    drop_on_failure(array, json_array_append_new(*array, value));
}

void ptk_json_put(json_t **object, const char *key, json_t *value)
{
    drop_on_failure(object, json_object_set_new(*object, key, value));
}

json_t *ptk_json_name(const char *text)
{
    json_t *name = json_string(text);
    char *plain;
    if (name || ptk_format(&plain, "%s", text) != PTK_OK)
        return name;
    for (char *byte = plain; *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    name = json_string(plain);
    free(plain);
    return name;
}

json_t *ptk_json_text(const char *format, ...)
{
    char text[PTK_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return ptk_json_name(text);
}

ptk_status ptk_json_set_as_text(json_t *object, const char *key, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    const int failed = json_object_set_new(object, key, json_string(text));
    free(text);
    return failed ? ptk_fail(PTK_ERR_MEMORY, "cannot store %s as text", key) : PTK_OK;
}
