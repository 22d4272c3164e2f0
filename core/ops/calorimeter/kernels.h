/* The calorimeter fits. Item i is a digi. They belong to no operator, since no graph holds them. */
#pragma once

#include "ops/calorimeter/fit.h"

#define PTK_CALORIMETER_KERNELS(X) X(ecal_fit, 6, ptk_fit_args) X(hcal_fit, 6, ptk_fit_args)

#define PTK_FIT_KERNEL(name, detector)                                                                    \
    PTK_KERNEL(name, i, PTK_IN(uint16_t, words), PTK_IN(int32_t, channels), PTK_IN(void, conditions),     \
               PTK_IN(void, table), PTK_OUT(ptk_fit_result, results), PTK_OUT(ptk_hcal_samples, samples), \
               ptk_fit_args a)                                                                            \
    {                                                                                                     \
        const ptk_fit_job job = {words, channels, conditions, table, results, samples, a};                \
        ptk_fit_digis(detector, &job, (int32_t)i, (int32_t)i + 1);                                        \
    }

PTK_FIT_KERNEL(ecal_fit, PTK_FIT_ECAL)
PTK_FIT_KERNEL(hcal_fit, PTK_FIT_HCAL)
