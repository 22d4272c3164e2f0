#include "io/settings.h"

#include "base/spelling.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_SIZE = 256 };

const ptk_setting *ptk_settings_find(const ptk_setting *const *tables, const char *key)
{
    for (; *tables; tables++)
        for (const ptk_setting *setting = *tables; setting->key; setting++)
            if (strcmp(setting->key, key) == 0)
                return setting;
    return NULL;
}

static const char *show(const json_t *value, char text[TEXT_SIZE])
{
    const size_t length =
        json_dumpb(value, text, TEXT_SIZE - 1, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(9));
    if (length >= TEXT_SIZE)
        return "too long";
    text[length] = 0;
    return text;
}

static int find_choice(const ptk_setting *setting, const json_t *value)
{
    for (int c = 0; json_is_string(value) && setting->choices[c]; c++)
        if (strcmp(setting->choices[c], json_string_value(value)) == 0)
            return c;
    return -1;
}

static bool is_in_range(const ptk_setting *setting, const json_t *value)
{
    return json_is_number(value) && json_number_value(value) >= setting->min &&
           json_number_value(value) <= setting->max;
}

/* 1e5 counts as whole. */
static bool is_whole(const ptk_setting *setting, const json_t *value)
{
    const double real = json_real_value(value);
    return is_in_range(setting, value) && real == floor(real) && fabs(real) < 0x1p53;
}

static int64_t whole_value(const json_t *value)
{
    return json_is_integer(value) ? json_integer_value(value) : (int64_t)json_real_value(value);
}

static bool is_list(const ptk_setting *setting, const json_t *value)
{
    bool valid = json_array_size(value) >= 1 && json_array_size(value) <= PTK_MAX_LIST_LENGTH;
    for (size_t i = 0; valid && i < json_array_size(value); i++)
        valid = (setting->kind == PTK_SETTING_REALS ? is_in_range : is_whole)(setting, json_array_get(value, i));
    return valid;
}

static bool are_choices(const ptk_setting *setting, const json_t *value)
{
    bool valid = json_array_size(value) == (size_t)setting->max;
    for (size_t i = 0; valid && i < json_array_size(value); i++)
        valid = find_choice(setting, json_array_get(value, i)) >= 0;
    return valid;
}

static void list_choices(const ptk_setting *setting, char text[TEXT_SIZE])
{
    size_t length = 0;
    if (setting->kind == PTK_SETTING_CHOICES)
        length = (size_t)snprintf(text, TEXT_SIZE, "a list of %g, each of them ", setting->max);
    for (const char *const *choice = setting->choices; *choice && length < TEXT_SIZE; choice++) {
        const char *separator = choice == setting->choices ? "" : choice[1] ? ", " : " or ";
        length += (size_t)snprintf(text + length, TEXT_SIZE - length, "%s%s", separator, *choice);
    }
}

/* Says what is expected, and whether the value is that. */
static bool is_valid(const ptk_setting *setting, const json_t *value, char expected[TEXT_SIZE])
{
    char text[TEXT_SIZE];
    switch (setting->kind) {
    case PTK_SETTING_INTEGER:
        snprintf(expected, TEXT_SIZE, "a whole number from %.12g to %.12g", setting->min, setting->max);
        return is_whole(setting, value);
    case PTK_SETTING_REAL:
        snprintf(expected, TEXT_SIZE, "a number from %g to %g", setting->min, setting->max);
        return is_in_range(setting, value);
    case PTK_SETTING_FLAG:
        snprintf(expected, TEXT_SIZE, "true or false");
        return json_is_boolean(value);
    case PTK_SETTING_CHOICE:
        list_choices(setting, expected);
        return find_choice(setting, value) >= 0;
    case PTK_SETTING_CHOICES:
        list_choices(setting, expected);
        return are_choices(setting, value);
    case PTK_SETTING_INTEGERS:
    case PTK_SETTING_REALS:
        snprintf(expected, TEXT_SIZE, "a list of 1 to %d %snumbers from %g to %g", PTK_MAX_LIST_LENGTH,
                 setting->kind == PTK_SETTING_REALS ? "" : "whole ", setting->min, setting->max);
        return is_list(setting, value);
    case PTK_SETTING_GROUP:
        snprintf(expected, TEXT_SIZE, "an object with keys such as %s", setting->members->key);
        return json_is_object(value);
    case PTK_SETTING_OWNERS:
        return true;
    default:
        snprintf(expected, TEXT_SIZE, "%s, the only value that this version supports", setting->fixed);
        return strcmp(show(value, text), setting->fixed) == 0;
    }
}

static ptk_status refuse_key(const ptk_setting *const *tables, const char *key)
{
    ptk_spelling spelling = {.typed = key};
    for (; *tables; tables++)
        for (const ptk_setting *setting = *tables; setting->key; setting++)
            ptk_spelling_consider(&spelling, setting->key);
    if (spelling.best)
        return ptk_fail(PTK_ERR_INPUT, "unknown key '%s'. Did you mean '%s'?", key, spelling.best);
    return ptk_fail(PTK_ERR_INPUT,
                    "unknown key '%s'. Remove it; docs/training.md and the model's own page list the keys", key);
}

static void read_list(const ptk_setting *setting, const json_t *array, ptk_integer_list *list)
{
    list->count = (int)json_array_size(array);
    for (int i = 0; i < list->count; i++) {
        const json_t *value = json_array_get(array, (size_t)i);
        list->values[i] = setting->choices ? find_choice(setting, value) : whole_value(value);
    }
}

static void read_reals(const json_t *array, ptk_real_list *list)
{
    list->count = (int)json_array_size(array);
    for (int i = 0; i < list->count; i++)
        list->values[i] = json_number_value(json_array_get(array, (size_t)i));
}

// NOLINTBEGIN(misc-no-recursion): only as deep as the tables' groups

ptk_status ptk_settings_check(const ptk_setting *const *tables, const json_t *object)
{
    if (!json_is_object(object))
        return ptk_fail(PTK_ERR_INPUT, "expected a JSON object of settings, {\"key\": value, ...}");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        const ptk_setting *setting = ptk_settings_find(tables, key);
        char expected[TEXT_SIZE], text[TEXT_SIZE];
        if (!setting)
            return refuse_key(tables, key);
        if (!is_valid(setting, value, expected))
            return ptk_fail(PTK_ERR_INPUT, "%s is %s, expected %s", key, show(value, text), expected);
        if (setting->kind == PTK_SETTING_GROUP &&
            ptk_settings_check((const ptk_setting *const[]){setting->members, NULL}, value) != PTK_OK)
            return ptk_fail_within(PTK_ERR_INPUT, "%s", key);
    }
    return PTK_OK;
}

void ptk_settings_read(const ptk_setting *table, const json_t *object, void *settings)
{
    for (const ptk_setting *setting = table; setting->key; setting++) {
        const json_t *value = json_object_get(object, setting->key);
        void *member = (char *)settings + setting->offset;
        if (!value)
            continue;
        if (setting->kind == PTK_SETTING_INTEGER) {
            *(int64_t *)member = whole_value(value);
        } else if (setting->kind == PTK_SETTING_REAL) {
            *(double *)member = json_number_value(value);
        } else if (setting->kind == PTK_SETTING_FLAG) {
            *(bool *)member = json_is_true(value);
        } else if (setting->kind == PTK_SETTING_CHOICE) {
            *(int *)member = find_choice(setting, value);
        } else if (setting->kind == PTK_SETTING_GROUP) {
            ptk_settings_read(setting->members, value, settings);
        } else if (setting->kind == PTK_SETTING_INTEGERS || setting->kind == PTK_SETTING_CHOICES) {
            read_list(setting, value, member);
        } else if (setting->kind == PTK_SETTING_REALS) {
            read_reals(value, member);
        }
    }
}

static json_t *write_list(const ptk_setting *setting, const ptk_integer_list *list)
{
    json_t *array = json_array();
    for (int i = 0; i < list->count; i++)
        json_array_append_new(array, setting->choices ? json_string(setting->choices[list->values[i]])
                                                      : json_integer(list->values[i]));
    return array;
}

static json_t *write_reals(const ptk_real_list *list)
{
    json_t *array = json_array();
    for (int i = 0; i < list->count; i++)
        ptk_json_append(&array, json_real(list->values[i]));
    return array;
}

static json_t *write_value(const ptk_setting *setting, const void *settings)
{
    const void *member = (const char *)settings + setting->offset;
    switch (setting->kind) {
    case PTK_SETTING_INTEGER:
        return json_integer(*(const int64_t *)member);
    case PTK_SETTING_REAL:
        return json_real(*(const double *)member);
    case PTK_SETTING_FLAG:
        return json_boolean(*(const bool *)member);
    case PTK_SETTING_CHOICE:
        return json_string(setting->choices[*(const int *)member]);
    case PTK_SETTING_INTEGERS:
    case PTK_SETTING_CHOICES:
        return write_list(setting, member);
    case PTK_SETTING_REALS:
        return write_reals(member);
    case PTK_SETTING_GROUP:
        return json_object();
    default:
        return json_loads(setting->fixed, JSON_DECODE_ANY, NULL);
    }
}

ptk_status ptk_settings_write(const ptk_setting *table, const void *settings, json_t *object)
{
    for (const ptk_setting *setting = table; setting->key; setting++) {
        if (setting->kind == PTK_SETTING_OWNERS)
            continue;
        json_t *value = write_value(setting, settings);
        if (json_object_set_new(object, setting->key, value) != 0)
            return ptk_fail(PTK_ERR_MEMORY, "cannot store the setting %s", setting->key);
        if (setting->kind == PTK_SETTING_GROUP)
            PTK_TRY(ptk_settings_write(setting->members, settings, value));
    }
    return PTK_OK;
}

// NOLINTEND(misc-no-recursion)
