/* CMS's fits of calorimeter pulses: ECAL's multifit and HCAL's MAHI. docs/calorimeter.md is the manual.
 *
 * A calorimeter holds a copy of the conditions on a device, and never changes. Any number of threads may fit with it at
 * once. Destroy it before its device. */
#pragma once

#include <partikern/device.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

PTK_BEGIN_DECLS

typedef struct ptk_calorimeter ptk_calorimeter;

/* Gains are in the order 12, 6, 1. */
typedef struct ptk_ecal_conditions {
    size_t struct_size; /* sizeof(ptk_ecal_conditions); new fields go last, and zero means the default */
    int64_t channels;
    const uint8_t *endcap;           /* [channels]: 0 in the barrel, else 1 */
    const float *ped_mean, *ped_rms; /* [channels][3], in counts of each gain */
    const float *gain_ratio;         /* [channels][2]: 12 over 6, and 6 over 1 */
    const float *pulse_shape;        /* [channels][12], with its peak in entry 2 */
    const float *pulse_cov;          /* [channels][12][12], of which the lower triangle counts */
    const double *noise_corr;        /* [barrel, endcap][3 gains][10 distances between samples] */
} ptk_ecal_conditions;

/* Charges are in fC. */
typedef struct ptk_hcal_conditions {
    size_t struct_size; /* sizeof(ptk_hcal_conditions); new fields go last, and zero means the default */
    int64_t channels, shapes;
    const float *pulse_shape;              /* [shapes][256], in bins of 1 ns that add up to 1 */
    const uint8_t *shape;                  /* [channels]: a row of those */
    const float *qie_offset, *qie_slope;   /* [channels][4 capacitors][4 ranges] */
    const float *pedestal;                 /* [channels][4 capacitors] */
    const float *eff_pedestal, *eff_width; /* the same, with the SiPM's dark current */
    const float *gain;                     /* [channels], in GeV for each fC */
    const float *fc_per_pe, *noise_corr;   /* [channels] */
    const float *sipm_nonlin;              /* [channels][3]: the polynomial that undoes saturation */
} ptk_hcal_conditions;

typedef struct ptk_calorimeter_options {
    size_t struct_size;        /* sizeof(ptk_calorimeter_options); new fields go last, and zero means the default */
    ptk_device *device;        /* by default the CPU */
    bool amplitude_errors;     /* for ECAL, at about twice the cost */
    const char *configuration; /* hlt (the default), prefit, or for HCAL cctime */
} ptk_calorimeter_options;

/** Each checks and copies the conditions. `options` may be NULL. On failure *out is NULL. */
PTK_API ptk_status ptk_ecal_create(const ptk_ecal_conditions *conditions, const ptk_calorimeter_options *options,
                                   ptk_calorimeter **out);
PTK_API ptk_status ptk_hcal_create(const ptk_hcal_conditions *conditions, const ptk_calorimeter_options *options,
                                   ptk_calorimeter **out);
/** No call may be running. Accepts NULL. */
PTK_API void ptk_calorimeter_destroy(ptk_calorimeter *calorimeter);

/* How a digi got its amplitude. */
enum {
    PTK_PATH_FITTED = 0,
    PTK_PATH_PREFITTED = 1,              /* one pulse was enough */
    PTK_PATH_HCAL_SKIPPED = 2,           /* it has no charge */
    PTK_PATH_ECAL_GAIN_SWITCH = 2,       /* in the barrel, from the peak's sample alone */
    PTK_PATH_ECAL_SATURATED_AT_PEAK = 3, /* the full scale */
    PTK_PATH_ECAL_SATURATED = 4,         /* the peak's sample */
    PTK_PATH_FAILED = 5,                 /* the fit broke down, and all amplitudes are 0 */
};

/* Amplitudes are in counts of gain 12 for ECAL, and in fC for HCAL. What a detector does not give is 0. */
typedef struct ptk_calorimeter_hit {
    float amplitude;       /* of the pulse in time; always finite */
    float amplitude_error; /* ECAL's, if it was asked for and all pulses were fitted. It may be NaN or infinite. */
    float energy, time;    /* HCAL's, in GeV and ns */
    float chi2;
    int32_t path;
    float amplitudes[10]; /* by bunch crossing: from -5 to 4 for ECAL, and from -3 to 4 for HCAL */
} ptk_calorimeter_hit;

/** Fits `count` digis, and blocks until it has. Digi i is from channels[i], and has 10 words for ECAL and 8 for HCAL.
 *  All arrays are on the host. On a CPU the calling thread computes, and on an accelerator each call that is running
 *  has a queue of its own. A hit does not depend on the other digis. */
PTK_API ptk_status ptk_calorimeter_fit(ptk_calorimeter *calorimeter, int64_t count, const uint16_t *words,
                                       const int32_t *channels, ptk_calorimeter_hit *hits);

PTK_END_DECLS
