#pragma once

#include "mlpf/data/detector.h"

#include "io/json.h"

#include <stdint.h>

typedef struct ptk_mlpf_preset {
    const char *name;
    ptk_detector detector;   /* of its benchmark; a run takes its own from the data */
    int64_t batch, elements; /* events in a batch, and the benchmark's elements in each */
    const char *settings;    /* JSON members, beyond the defaults */
} ptk_mlpf_preset;

/* Ended by a NULL name. */
extern const ptk_mlpf_preset ptk_mlpf_presets[];

ptk_status ptk_mlpf_find_preset(const char *name, const ptk_mlpf_preset **out);
/* A new object of the preset's settings. */
ptk_status ptk_mlpf_preset_settings(const ptk_mlpf_preset *preset, json_t **out);
/* The production transformer, with a batch and a rate that suit the detector's events. */
const char *ptk_mlpf_default_preset(ptk_detector detector);
