/* Command lines, by tables. */
#pragma once

#include "io/settings.h"

enum { MAX_WORDS = 8 };

typedef struct word_list {
    int count;
    const char *words[MAX_WORDS];
    json_t *all; /* if this array is given, it takes them instead, without a limit */
} word_list;

/* Exactly one of the targets is set. A name without dashes is a positional argument. A table ends with a NULL name. */
typedef struct option {
    const char *name, *placeholder, *help;
    bool required;
    bool is_in_bytes; /* the value of `setting` may end in K, M or G */
    bool assigns;     /* its value is KEY=VALUE, for any setting, and it may be given again */
    bool *flag;
    const char **text;
    word_list *words; /* takes all that follow, up to the next option; given again, it takes more */
    int64_t *integer;
    int64_t *bytes; /* may end in K, M or G */
    double *real;
    double min, max;            /* of the last three */
    int *choice;                /* the place among `choices`, which end with NULL */
    const char *const *choices; /* for `text` and `words` they are only what completion suggests */
    const char *setting; /* a key; the value goes into the command line's settings, and without a placeholder is true */
    const struct option *more; /* in a table's last entry: another table that continues it */
} option;

/* For every command that takes a model. */
#define SET_OPTION                                                                                             \
    {                                                                                                          \
        "--set", "KEY=VALUE", "a setting that the model's files do not tell; may be repeated", .assigns = true \
    }

typedef struct command_line {
    const char *name, *summary, *example;
    const option *tables[4];                  /* ended by NULL */
    const ptk_setting *const *setting_tables; /* what `setting` keys are checked against */
    json_t *settings;
    bool is_quiet; /* another task prints the help */
} command_line;

/* A number if the whole text is one, else a string. */
json_t *json_from_text(const char *text);
bool is_option(const char *word);
bool is_help(const char *word);
/* The entry after `own`, which has no name at the end of the table. */
const option *next_option(const option *own);
/* `argv` holds what follows the command's name. If it asks for help, that is printed and *helped is set. */
ptk_status parse_command_line(const command_line *line, int argc, char **argv, bool *helped);
