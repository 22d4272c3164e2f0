/* JSON files, through Jansson. Release values with json_decref(). */
#pragma once

#include "base/status.h"

#include <jansson.h>

enum { PTK_JSON_MAX_BYTES = 16 << 20 };

/* Accepts UTF-8 or UTF-16 after a byte order mark, and refuses duplicate keys. On failure *out is NULL. */
ptk_status ptk_json_load(const char *path, json_t **out);
/* The same for what has been read already. `path` is for the messages. */
ptk_status ptk_json_parse(const char *path, char *text, size_t size, json_t **out);
/* Atomic and indented. */
ptk_status ptk_json_save(const char *path, const json_t *value);
/* JSON has no infinity or NaN, so those become null. */
json_t *ptk_json_number(double value);
/* For building a value with one check at the end. These take over `value`. If it or the container is NULL, or memory
 * runs out, they release the container and leave NULL. */
void ptk_json_append(json_t **array, json_t *value);
void ptk_json_put(json_t **object, const char *key, json_t *value);
/* A string for a name that need not be UTF-8. If it is not, each byte past ASCII becomes '?'. NULL without memory. */
json_t *ptk_json_name(const char *text);
/* The same of a format's text, which is cut at the size of a message. */
PTK_PRINTF(1) json_t *ptk_json_text(const char *format, ...);
/* Stores `value` as a string, as safetensors metadata demands. Its numbers read back exactly. */
ptk_status ptk_json_set_as_text(json_t *object, const char *key, const json_t *value);
