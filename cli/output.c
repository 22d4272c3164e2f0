#include "cli/output.h"

#include "base/memory.h"
#include "io/file.h"
#include "mlpf/upstream/import.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void put_text(const char *text, FILE *stream)
{
    for (; *text; text++)
        fputc(iscntrl((unsigned char)*text) ? '?' : *text, stream);
}

void tell(const char *format, ...)
{
    char text[2 * PTK_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_text(text, stderr);
    fputc('\n', stderr);
}

void tell_import(const ptk_safetensors *file, const ptk_mlpf_model *model)
{
    if (ptk_is_imported(file))
        tell("model: %s, in the dialect %s", ptk_safetensors_path(file), ptk_dialect_names[model->config.dialect]);
    const char *warning = ptk_upstream_warning(file);
    if (warning)
        tell("warning: %s", warning);
}

void tell_device(const ptk_device *device)
{
    const ptk_device_info *info = ptk_device_describe(device);
    if (info->is_accelerator)
        tell("device: %s (%s), %s kernels", info->backend, info->name, info->kernels);
    else
        tell("device: %s (%s), %s kernels, %d thread%s", info->backend, info->name, info->kernels, info->threads,
             info->threads == 1 ? "" : "s");
    if (*info->advice)
        tell("note: %s", info->advice);
}

void print_json_line(const json_t *value)
{
    json_dumpf(value, stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
    fflush(stdout);
}

// NOLINTBEGIN(misc-no-recursion): only as deep as our own results

static void print_value(const json_t *value)
{
    if (json_is_string(value)) {
        put_text(json_string_value(value), stdout);
    } else if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            fputs(i ? ", " : "", stdout);
            print_value(json_array_get(value, i));
        }
    } else {
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(7));
    }
}

static void print_members(const json_t *object, int indent)
{
    enum { KEY_WIDTH = 28 };
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        printf("%*s", indent, "");
        put_text(key, stdout);
        if (json_is_object(value)) {
            putchar('\n');
            print_members(value, indent + 2);
        } else {
            printf(" %*s", (int)fmax(0, KEY_WIDTH - indent - (int)strlen(key)), "");
            print_value(value);
            putchar('\n');
        }
    }
}

// NOLINTEND(misc-no-recursion)

ptk_status print_result(const context *c, json_t *result)
{
    if (!result)
        return ptk_fail(PTK_ERR_MEMORY, "cannot put the result into JSON");
    if (c->json)
        print_json_line(result);
    else
        print_members(result, 0);
    json_decref(result);
    return PTK_OK;
}

static int count_letters(const json_t *rows, size_t row, size_t column)
{
    int count = 0;
    for (const char *byte = json_string_value(json_array_get(json_array_get(rows, row), column)); *byte; byte++)
        count += (*byte & 0xc0) != 0x80;
    return count;
}

ptk_status print_table(const char *caption, json_t *rows)
{
    if (!rows)
        return ptk_fail(PTK_ERR_MEMORY, "cannot put the result into a table");
    put_text(caption, stdout);
    for (size_t r = 0; r < json_array_size(rows); r++) {
        const json_t *row = json_array_get(rows, r);
        putchar('\n');
        for (size_t c = 0; c < json_array_size(row); c++) {
            int gap = 0;
            for (size_t other = 0; other < json_array_size(rows); other++)
                gap = (int)fmax(gap, count_letters(rows, other, c) - count_letters(rows, r, c));
            printf("%*s", c == 0 ? 0 : gap + 2, "");
            print_value(json_array_get(row, c));
            printf("%*s", c == 0 ? gap : 0, "");
        }
    }
    putchar('\n');
    json_decref(rows);
    return PTK_OK;
}

ptk_status prepare_output_file(const char *path, bool force, const char *input)
{
    if (ptk_is_same_file(path, input))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s is this command's input. Choose another --out", path);
    if (!force && ptk_path_exists(path))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s exists. Replace it with --force, or choose another name", path);
    return ptk_make_parent_folder(path);
}
