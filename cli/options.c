#include "cli/options.h"

#include "base/spelling.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 96, NAME_SIZE = 64 };

typedef struct parser {
    const command_line *line;
    const option *options[MAX_OPTIONS];
    bool given[MAX_OPTIONS];
    int count;
    char **next, **end;
} parser;

bool is_option(const char *word)
{
    return word[0] == '-' && word[1] == '-';
}

bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

const option *next_option(const option *own)
{
    return own[1].more ? own[1].more : own + 1;
}

static void print_help(const parser *p)
{
    printf("%s\n\nUsage: partikern %s", p->line->summary, p->line->name);
    for (int o = 0; o < p->count; o++) {
        const option *own = p->options[o];
        if (own->required)
            printf(" %s%s%s", own->name, own->placeholder ? " " : "", own->placeholder ? own->placeholder : "");
    }
    printf(" [options]\n\n");
    for (int o = 0; o < p->count; o++) {
        const option *own = p->options[o];
        char left[NAME_SIZE];
        snprintf(left, sizeof left, "%s %s", own->name, own->placeholder ? own->placeholder : "");
        printf("  %-24s %s\n", left, own->help);
    }
    printf("\nExample:\n  partikern %s %s\n", p->line->name, p->line->example);
}

json_t *json_from_text(const char *text)
{
    char *end;
    errno = 0;
    const long long integer = strtoll(text, &end, 10);
    if (*text && !*end && !errno)
        return json_integer(integer);
    const double real = strtod(text, &end);
    return *text && !*end && isfinite(real) ? json_real(real) : json_string(text);
}

/* A whole number may be followed by K, M or G, or KiB and so on, for powers of 1024. */
static json_t *json_from_bytes(const char *text)
{
    static const char PREFIXES[] = "KMG";
    char *end;
    const long long count = strtoll(text, &end, 10);
    const char *prefix = end > text && *end ? strchr(PREFIXES, toupper((unsigned char)*end)) : NULL;
    if (!prefix || (end[1] && strcmp(end + 1, "iB") != 0) || count < 0 || count > INT32_MAX)
        return json_from_text(text);
    return json_integer(count << (10 * (prefix - PREFIXES + 1)));
}

/* Numbers and choices are checked and read as settings are, so both get the same messages. */
static ptk_status store_checked(const parser *p, const option *own, const char *text)
{
    const ptk_setting_kind kind = own->choice ? PTK_SETTING_CHOICE : own->real ? PTK_SETTING_REAL : PTK_SETTING_INTEGER;
    const ptk_setting value[] = {
        {.key = "the value", .kind = kind, .min = own->min, .max = own->max, .choices = own->choices}, {0}};
    int64_t *integer = own->bytes ? own->bytes : own->integer;
    void *target = own->choice ? (void *)own->choice : own->real ? (void *)own->real : (void *)integer;
    json_t *given = json_pack("{s:o?}", own->setting ? own->setting : value->key,
                              own->bytes || own->is_in_bytes ? json_from_bytes(text) : json_from_text(text));
    const ptk_status status =
        ptk_settings_check(own->setting ? p->line->setting_tables : (const ptk_setting *const[]){value, NULL}, given);
    if (status == PTK_OK && own->setting)
        json_object_update(p->line->settings, given);
    else if (status == PTK_OK)
        ptk_settings_read(value, given, target);
    json_decref(given);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(PTK_ERR_ARGUMENT, "%s", own->name);
}

/* JSON, or else words, which commas make a list. */
static json_t *json_from_words(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (value || !strchr(text, ','))
        return value ? value : json_from_text(text);
    value = json_array();
    for (const char *word = text, *end = text; *end; word = end + 1) {
        end = word + strcspn(word, ",");
        json_t *item = json_loadb(word, (size_t)(end - word), JSON_DECODE_ANY, NULL);
        json_array_append_new(value, item ? item : json_stringn(word, (size_t)(end - word)));
    }
    return value;
}

static ptk_status assign(const parser *p, const option *own, const char *text)
{
    const char *equals = strchr(text, '=');
    json_t *given = equals ? json_pack("{s%:o}", text, (size_t)(equals - text), json_from_words(equals + 1)) : NULL;
    const ptk_status status = given ? ptk_settings_check(p->line->setting_tables, given)
                                    : ptk_fail(PTK_ERR_ARGUMENT, "'%s' is not KEY=VALUE, such as num_heads=16", text);
    json_object_update(p->line->settings, given);
    json_decref(given);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(PTK_ERR_ARGUMENT, "%s", own->name);
}

static bool has_value_next(const parser *p)
{
    return p->next < p->end && !is_option(*p->next);
}

static ptk_status store_words(parser *p, const option *own, const char *first)
{
    for (const char *word = first; word; word = has_value_next(p) ? *p->next++ : NULL) {
        if (own->words->all) {
            if (json_array_append_new(own->words->all, json_string_nocheck(word)) != 0)
                return ptk_fail(PTK_ERR_MEMORY, "cannot keep the values of %s", own->name);
            continue;
        }
        if (own->words->count == MAX_WORDS)
            return ptk_fail(PTK_ERR_ARGUMENT, "%s takes at most %d values: %s", own->name, MAX_WORDS, own->help);
        own->words->words[own->words->count++] = word;
    }
    return PTK_OK;
}

/* `value` is NULL unless it came in the same word. */
static ptk_status store(parser *p, const option *own, const char *value)
{
    if (own->flag || (own->setting && !own->placeholder)) {
        if (own->flag)
            *own->flag = true;
        else
            json_object_set_new(p->line->settings, own->setting, json_true());
        return value ? ptk_fail(PTK_ERR_ARGUMENT, "%s takes no value", own->name) : PTK_OK;
    }
    if (!value && has_value_next(p))
        value = *p->next++;
    if (!value || !*value)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s needs a value: %s", own->name, own->help);
    if (own->text) {
        *own->text = value;
    } else if (own->words) {
        return store_words(p, own, value);
    } else {
        return own->assigns ? assign(p, own, value) : store_checked(p, own, value);
    }
    return PTK_OK;
}

static ptk_status parse_word(parser *p)
{
    const char *word = *p->next++;
    const bool is_named = word[0] == '-' && word[1];
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    ptk_spelling spelling = {.typed = name};
    for (int o = 0; o < p->count; o++) {
        const option *own = p->options[o];
        if (is_named ? strcmp(own->name, name) == 0 : !is_option(own->name) && (!p->given[o] || own->words)) {
            const char *equals = strchr(word, '=');
            if (own->words && !p->given[o])
                own->words->count = 0; /* the default goes */
            p->given[o] = true;
            return store(p, own, !is_named ? word : equals ? equals + 1 : NULL);
        }
        if (is_option(own->name))
            ptk_spelling_consider(&spelling, own->name);
    }
    if (spelling.best)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s has no option '%s'. Did you mean %s?", p->line->name, name,
                        spelling.best);
    return ptk_fail(PTK_ERR_ARGUMENT, "%s does not understand '%s'. See `partikern %s --help`", p->line->name, word,
                    p->line->name);
}

ptk_status parse_command_line(const command_line *line, int argc, char **argv, bool *helped)
{
    parser p = {.line = line, .next = argv, .end = argv + argc};
    for (const option *const *table = line->tables; *table; table++)
        for (const option *own = *table; own->name && p.count < MAX_OPTIONS; own = next_option(own))
            p.options[p.count++] = own;
    *helped = false;
    for (int a = 0; a < argc; a++)
        *helped |= is_help(argv[a]);
    if (*helped) {
        if (!line->is_quiet)
            print_help(&p);
        return PTK_OK;
    }
    while (p.next < p.end)
        PTK_TRY(parse_word(&p));
    for (int o = 0; o < p.count; o++)
        if (p.options[o]->required && !p.given[o])
            return ptk_fail(PTK_ERR_ARGUMENT, "%s needs %s (%s), as in `partikern %s %s`", line->name,
                            p.options[o]->name, p.options[o]->help, line->name, line->example);
    return PTK_OK;
}
