/* The sizes of CosmoFlow and DeepCAM. Settings and the metadata of weights name them alike. */
#pragma once

#include "io/safetensors.h"
#include "io/settings.h"
#include "ops/image.h"

typedef enum ptk_mlperf_kind { PTK_COSMOFLOW, PTK_DEEPCAM, PTK_MLPERF_KINDS } ptk_mlperf_kind;
enum { PTK_GENERATION_07, PTK_GENERATION_3 };
enum { PTK_COSMOLOGICAL_PARAMETERS = 4, PTK_WEATHER_CLASSES = 3, PTK_MOST_IMAGE_CHANNELS = 1024 };

typedef struct ptk_mlperf_config {
    ptk_mlperf_kind kind;
    int generation, dtype;
    ptk_integer_list extents; /* of a cube, or of a flat field */
    int64_t channels;

    ptk_integer_list stage_channels, dense_sizes;
    double dropout, l2;

    int64_t width_divisor, middle_blocks;
} ptk_mlperf_config;

/* These lists end with NULL. Of the presets, the first is the default. */
extern const char *const ptk_mlperf_names[], *const ptk_generation_names[];
extern const char *const *const ptk_mlperf_preset_names[PTK_MLPERF_KINDS];
extern const char *const ptk_mlperf_titles[PTK_MLPERF_KINDS];
extern const ptk_setting ptk_cosmoflow_settings[], ptk_deepcam_settings[];

/* -1 if it is neither, or NULL. */
int ptk_find_mlperf_kind(const char *name);
const ptk_setting *ptk_mlperf_model_settings(ptk_mlperf_kind kind);
/* NULL gives the default. */
ptk_status ptk_mlperf_preset(ptk_mlperf_kind kind, const char *name, ptk_mlperf_config *out);
/* Fails unless the sizes fit together. */
ptk_status ptk_mlperf_check_config(const ptk_mlperf_config *config);

ptk_status ptk_mlperf_write_metadata(const ptk_mlperf_config *config, json_t **out);
/* A new object with the settings that the weights were saved with. */
ptk_status ptk_mlperf_read_metadata(const ptk_safetensors *file, ptk_mlperf_kind kind, json_t **out);

/* Of a whole sample. */
void ptk_mlperf_extents(const ptk_mlperf_config *config, int32_t extents[PTK_AXES]);
int64_t ptk_mlperf_pixels(const ptk_mlperf_config *config);
/* For each sample: the parameters of the universe, or a label for each pixel. Both have 4 bytes. */
int64_t ptk_mlperf_targets(const ptk_mlperf_config *config);
