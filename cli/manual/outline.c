#include "cli/manual/outline.h"

#include "base/arithmetic.h"
#include "mlpf/presets.h"

#include <string.h>

/* Texts that mean the same to every command. Any other text without choices is taken for a path. */
static const struct {
    const char *option;
    const char *values[4];
    bool takes_path;
} COMMON_TEXTS[] = {
    {"PATH", {"toy:clic", "toy:cms", "toy:jets"}, .takes_path = true},
    {"--data", {"toy:clic", "toy:cms", "toy:jets"}, .takes_path = true},
    {"--device", .values = {"auto", "cpu", "gpu"}},
    {"--split", .values = {"train", "test"}},
};

static void append_all(json_t *values, const char *const *texts)
{
    for (; texts && *texts; texts++)
        json_array_append_new(values, json_string(*texts));
}

/* Says whether a path may also stand there. */
static bool suggest_texts(const char *name, json_t *values)
{
    if (strcmp(name, "--preset") == 0) {
        for (const ptk_mlpf_preset *preset = ptk_mlpf_presets; preset->name; preset++)
            json_array_append_new(values, json_string(preset->name));
        return false;
    }
    for (int t = 0; t < PTK_COUNT(COMMON_TEXTS); t++) {
        if (strcmp(name, COMMON_TEXTS[t].option) == 0) {
            append_all(values, COMMON_TEXTS[t].values);
            return COMMON_TEXTS[t].takes_path;
        }
    }
    return true;
}

static json_t *outline_option(const command_line *line, const option *own)
{
    const ptk_setting *setting = own->setting ? ptk_settings_find(line->setting_tables, own->setting) : NULL;
    json_t *values = json_array();
    append_all(values, setting ? setting->choices : own->choices);
    const bool takes_path = (own->text || own->words) && !own->choices && suggest_texts(own->name, values);
    return json_pack("{s:s, s:s, s:b, s:s*, s:o, s:b, s:b}", "name", own->name, "help", own->help, "required",
                     own->required, "placeholder", own->placeholder, "values", values, "takes_path", takes_path,
                     "takes_many", own->words != NULL);
}

ptk_status outline_command_line(const command_line *line, json_t *outline)
{
    json_t *options = json_array();
    int failures = 0;
    for (const option *const *table = line->tables; *table; table++)
        for (const option *own = *table; own->name; own = next_option(own))
            failures += json_array_append_new(options, outline_option(line, own)) != 0;
    failures += json_object_update_new(outline, json_pack("{s:s, s:o}", "example", line->example, "options", options));
    return failures ? ptk_fail(PTK_ERR_MEMORY, "cannot list the options of %s", line->name) : PTK_OK;
}

/* A command's tables point at its local variables, so they exist only while it runs. */
static ptk_status ask_for_options(const command *asked, json_t *outline)
{
    context c = {.name = asked->name, .summary = asked->summary, .settings = json_object(), .outline = outline};
    const ptk_status status = asked->run(&c);
    json_decref(c.settings);
    return status;
}

static ptk_status append_outline(const command *own, json_t *list, json_t **out)
{
    *out = json_pack("{s:s, s:s, s:s*, s:o*}", "name", own->name, "summary", own->summary, "alias", own->alias,
                     "members", own->members ? json_array() : NULL);
    if (json_array_append_new(list, *out) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot list the command %s", own->name);
    return own->members ? PTK_OK : ask_for_options(own, *out);
}

ptk_status outline_commands(const command *commands, json_t *list)
{
    for (const command *own = commands; own->name; own++) {
        json_t *outline, *unused;
        PTK_TRY(append_outline(own, list, &outline));
        for (const command *member = own->members; member && member->name; member++)
            PTK_TRY(append_outline(member, json_object_get(outline, "members"), &unused));
    }
    return PTK_OK;
}
