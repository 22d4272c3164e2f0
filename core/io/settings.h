/* Structs of settings to and from JSON objects, by tables. */
#pragma once

#include "io/json.h"

#include <stdbool.h>
#include <stdint.h>

enum { PTK_MAX_LIST_LENGTH = 16 };

typedef struct ptk_integer_list {
    int count;
    int64_t values[PTK_MAX_LIST_LENGTH];
} ptk_integer_list;

typedef struct ptk_real_list {
    int count;
    double values[PTK_MAX_LIST_LENGTH];
} ptk_real_list;

typedef enum ptk_setting_kind {
    PTK_SETTING_INTEGER,  /* int64_t */
    PTK_SETTING_REAL,     /* double */
    PTK_SETTING_FLAG,     /* bool */
    PTK_SETTING_CHOICE,   /* int, the place among `choices` */
    PTK_SETTING_INTEGERS, /* ptk_integer_list */
    PTK_SETTING_REALS,    /* ptk_real_list */
    PTK_SETTING_CHOICES,  /* ptk_integer_list of `max` places among `choices` */
    PTK_SETTING_GROUP,    /* an object, whose `members` lie in the same struct */
    PTK_SETTING_FIXED,    /* known, but only the value `fixed` is supported */
    PTK_SETTING_OWNERS,   /* any value, and no member: the table's owner checks, reads and writes it */
} ptk_setting_kind;

/* A table of them ends with a NULL key. */
typedef struct ptk_setting {
    const char *key;
    ptk_setting_kind kind;
    bool adjustable; /* may change when a run resumes */
    size_t offset;
    double min, max;
    const char *const *choices; /* ended by NULL */
    const struct ptk_setting *members;
    const char *fixed; /* as compact JSON */
} ptk_setting;

/* `tables` ends with NULL. Gives NULL if none has the key. */
const ptk_setting *ptk_settings_find(const ptk_setting *const *tables, const char *key);
/* Fails on an unknown key or a bad value, naming it. */
ptk_status ptk_settings_check(const ptk_setting *const *tables, const json_t *object);
/* Sets the members of `settings` that a checked object has values for. */
void ptk_settings_read(const ptk_setting *table, const json_t *object, void *settings);
/* Adds every setting of the table to `object`. */
ptk_status ptk_settings_write(const ptk_setting *table, const void *settings, json_t *object);
