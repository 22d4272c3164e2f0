/* What the kernels of the calorimeter fits and the host must agree on. docs/calorimeter.md has the mathematics. */
#pragma once

#include "ops/language.h"

/* A fit has as many pulses as samples, and the one in time has the same number as the sample in which it peaks. */
enum { PTK_ECAL_SAMPLES = 10, PTK_ECAL_IN_TIME = 5, PTK_HCAL_SAMPLES = 8, PTK_HCAL_IN_TIME = 3, PTK_MAX_SAMPLES = 10 };

/* Symmetric matrices keep their lower triangle, row by row. */
#define PTK_TRIANGLE(size) ((size) * ((size) + 1) / 2)
#define PTK_LOWER(row, column) (PTK_TRIANGLE(row) + (column))

enum { PTK_ECAL_GAINS = 3, PTK_ECAL_TEMPLATE = 12, PTK_ECAL_TEMPLATE_PEAK = 2 };

/* The table that goes with it is the noise's correlation: [barrel, endcap][gain][distance]. */
typedef struct ptk_ecal_crystal {
    float pedestal[PTK_ECAL_GAINS], scale[PTK_ECAL_GAINS]; /* the second turns counts into those of gain 12 */
    float variance[PTK_ECAL_GAINS];                        /* of the noise, after that */
    float pulse[PTK_ECAL_TEMPLATE], pulse_covariance[PTK_TRIANGLE(PTK_ECAL_TEMPLATE)];
    int32_t is_endcap;
} ptk_ecal_crystal;

enum { PTK_QIE_CAPACITORS = 4, PTK_QIE_RANGES = 4, PTK_QIE_CODES = 256 };

typedef struct ptk_hcal_capacitor {
    float offset[PTK_QIE_RANGES], charge_per_count[PTK_QIE_RANGES];
    float pedestal, dark_charge, width; /* the last two are with the SiPM's dark current */
} ptk_hcal_capacitor;

typedef struct ptk_hcal_tower {
    ptk_hcal_capacitor capacitors[PTK_QIE_CAPACITORS];
    float gain, charge_per_pixel, noise_correlation, saturation[3];
    int32_t shape;
} ptk_hcal_tower;

/* What a pulse leaves in each sample is linear in its delay within a cell of half a nanosecond. Cell c ends at the
 * delay (c + PTK_HCAL_FIRST_CELL) / 2. The cells cover the time slew and the search for the correlation time. */
enum { PTK_HCAL_EARLIEST = -75, PTK_HCAL_LATEST = 124, PTK_HCAL_MOST_SLEW = 10 };
enum {
    PTK_HCAL_FIRST_CELL = 2 * PTK_HCAL_EARLIEST,
    PTK_HCAL_CELLS = 2 * (PTK_HCAL_LATEST + PTK_HCAL_MOST_SLEW) + 1 - PTK_HCAL_FIRST_CELL
};

typedef struct ptk_hcal_cell {
    float at_end[PTK_HCAL_SAMPLES], gain_per_ns_earlier[PTK_HCAL_SAMPLES];
} ptk_hcal_cell;

/* HCAL's table is one of these for each code of the ADC, and then the cells of each shape. */
typedef struct ptk_qie_bin {
    float centre, width;
} ptk_qie_bin;

/* The first three are those of both detectors. */
enum { PTK_FITTED = 0, PTK_PREFITTED = 1, PTK_FIT_FAILED = 5 };
enum { PTK_ECAL_GAIN_SWITCH = 2, PTK_ECAL_SATURATED_AT_PEAK = 3, PTK_ECAL_SATURATED = 4, PTK_HCAL_SKIPPED = 2 };

/* As ptk_calorimeter_hit of the public API. */
typedef struct ptk_fit_result {
    float amplitude, amplitude_error, energy, time, chi2;
    int32_t path;
    float amplitudes[PTK_MAX_SAMPLES];
} ptk_fit_result;

/* What HCAL's fit starts from. */
typedef struct ptk_hcal_samples {
    float charge[PTK_HCAL_SAMPLES], variance[PTK_HCAL_SAMPLES];
} ptk_hcal_samples;

enum { PTK_NO_TIME, PTK_LINEAR_TIME, PTK_CORRELATION_TIME };

typedef struct ptk_fit_args {
    int64_t max_passes;
    int32_t pulses; /* later ones are left out */
    int32_t has_prefit, has_error, timing;
} ptk_fit_args;

/* A launch, by its addresses. */
typedef struct ptk_fit_job {
    PTK_IN(uint16_t, words);
    PTK_IN(int32_t, channels);
    PTK_IN(void, conditions);
    PTK_IN(void, table);
    PTK_OUT(ptk_fit_result, results);
    PTK_OUT(ptk_hcal_samples, samples); /* optional */
    ptk_fit_args a;
} ptk_fit_job;
