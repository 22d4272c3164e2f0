#include "cli/compare/result.h"

#include "cli/suite/format.h"

#include <math.h>
#include <string.h>

/* Later workloads add rows, but nothing like so many. */
enum { MAX_ROWS = 5000 };

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double number_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static ptk_status refuse(const char *place, const json_error_t *error)
{
    return ptk_fail(PTK_ERR_INPUT, "it is damaged in %s: %s. Run the suite again", place, error->text);
}

static ptk_status check_row(json_t *row)
{
    json_error_t error;
    const char *part, *name, *size, *status;
    double ms, spread;
    if (json_unpack_ex(row, &error, 0, "{s:s, s:s, s:s, s:s}", "part", &part, "name", &name, "size", &size, "status",
                       &status) != 0)
        return refuse("a row of its results", &error);
    if (strcmp(status, "ok") != 0)
        return PTK_OK;
    if (json_unpack_ex(row, &error, 0, "{s:F, s:F}", "median_ms", &ms, "error_ms", &spread) != 0)
        return refuse(name, &error);
    if (strcmp(part, "operator") == 0 && json_unpack_ex(row, &error, JSON_VALIDATE_ONLY, "{s:s, s:s, s:s, s:i}",
                                                        "model", "operator", "pass", "calls") != 0)
        return refuse(name, &error);
    const double calls = json_object_get(row, "calls") ? number_of(row, "calls") : 1;
    if (!(ms > 1e-9 && ms < 1e12 && spread >= 0 && spread < 1e12 && calls >= 1))
        return ptk_fail(PTK_ERR_INPUT, "it is damaged in %s, which has %g calls of %g ± %g ms. Run the suite again",
                        name, calls, ms, spread);
    return PTK_OK;
}

static ptk_status check_contents(result *r)
{
    json_error_t error;
    const double version = number_of(r->all, "format_version");
    if (strcmp(text_of(r->all, "format"), RESULT_FORMAT) != 0)
        return ptk_fail(PTK_ERR_INPUT, "it is no result of `partikern bench suite --out FILE`");
    if (version != RESULT_FORMAT_VERSION)
        return ptk_fail(PTK_ERR_INPUT, "its format has version %g, and this program reads %d. Use a newer Partikern",
                        version, RESULT_FORMAT_VERSION);
    if (json_unpack_ex(r->all, &error, JSON_VALIDATE_ONLY,
                       "{s:i, s:s, s:s, s:b, s:i, s:{s:s, s:s, s:s, s:b, s:i}, s:{s:s}, s:{s:F, s:[]}, s:[], s:[]}",
                       "suite_version", "size", "dtype", "emulated", "ranks", "device", "backend", "name", "kernels",
                       "tuned", "threads", "build", "compiler", "roofs", "gflop_per_s", "bandwidths", "accuracy",
                       "results") != 0)
        return refuse("its description of the run", &error);
    r->device = json_object_get(r->all, "device");
    r->build = json_object_get(r->all, "build");
    r->rows = json_object_get(r->all, "results");
    if (json_array_size(r->rows) == 0 || json_array_size(r->rows) > MAX_ROWS)
        return ptk_fail(PTK_ERR_INPUT, "it has %zu results, expected 1 to %d", json_array_size(r->rows), MAX_ROWS);
    for (size_t row = 0; row < json_array_size(r->rows); row++)
        PTK_TRY(check_row(json_array_get(r->rows, row)));
    if (json_is_true(json_object_get(r->all, "emulated")))
        return ptk_fail(PTK_ERR_INPUT, "its times are from an emulation, and say nothing about the hardware. Run the "
                                       "suite on the real machine");
    return PTK_OK;
}

ptk_status load_result(const char *path, result *out)
{
    *out = (result){.path = path};
    PTK_TRY(ptk_json_load(path, &out->all));
    const ptk_status status = check_contents(out);
    if (status != PTK_OK)
        return ptk_fail_within(status, "%s", path);
    const char *label = text_of(out->all, "label");
    out->name = ptk_json_name(*label ? label : path);
    return out->name ? PTK_OK : ptk_fail(PTK_ERR_MEMORY, "cannot hold %s", path);
}

void release_result(result *r)
{
    json_decref(r->all);
    json_decref(r->name);
}
