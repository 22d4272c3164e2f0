#include "mlpf/predictions/provenance.h"

#include "base/arithmetic.h"

#include <stdio.h>
#include <string.h>

static const char DETECTOR_KEY[] = "partikern:detector";

#define NOTE(member) "partikern:" #member, offsetof(ptk_provenance, member), .size = sizeof((ptk_provenance){0}).member
static const struct {
    const char *key;
    size_t offset, size;
    bool is_optional;
} NOTES[] = {{NOTE(dataset)}, {NOTE(split)}, {NOTE(weights)}, {NOTE(step)}, {NOTE(int8), true}};

void ptk_provenance_set_data(ptk_provenance *provenance, const ptk_dataset *data, ptk_detector detector)
{
    provenance->detector = detector;
    snprintf(provenance->dataset, sizeof provenance->dataset, "%s", data->name);
    snprintf(provenance->split, sizeof provenance->split, "%s", data->split_names[data->split]);
}

ptk_status ptk_provenance_note(const ptk_provenance *provenance, json_t *metadata)
{
    int failed = json_object_set_new(metadata, DETECTOR_KEY, json_string(ptk_detector_names[provenance->detector]));
    for (int n = 0; n < PTK_COUNT(NOTES); n++) {
        const char *text = (const char *)provenance + NOTES[n].offset;
        if (*text || !NOTES[n].is_optional)
            failed |= json_object_set_new(metadata, NOTES[n].key, ptk_json_name(text));
    }
    return failed ? ptk_fail(PTK_ERR_MEMORY, "cannot note where the predictions come from") : PTK_OK;
}

ptk_provenance ptk_provenance_read(const ptk_parquet_file *file)
{
    ptk_provenance provenance = {.detector = PTK_DETECTOR_UNKNOWN};
    char detector[32];
    ptk_parquet_note(file, DETECTOR_KEY, detector, sizeof detector);
    for (int d = 0; ptk_detector_names[d]; d++)
        if (strcmp(detector, ptk_detector_names[d]) == 0)
            provenance.detector = d;
    for (int n = 0; n < PTK_COUNT(NOTES); n++)
        ptk_parquet_note(file, NOTES[n].key, (char *)&provenance + NOTES[n].offset, NOTES[n].size);
    return provenance;
}

bool ptk_is_toy_name(const char *dataset)
{
    return strncmp(dataset, "toy:", strlen("toy:")) == 0 || strstr(dataset, ", toy:");
}
