/* Digis for the tests of the fits. Each function fails the test if it cannot do its job. */
#pragma once

#include "calorimeter/digis.h"
#include "calorimeter/toy.h"
#include "io/tensor_list.h"
#include "reference.h"
#include "support/testing.h"

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration
#define FOR_EACH_KIND(kind) \
    for (const ptk_calorimeter_kind *kind = &ptk_ecal; (kind); (kind) = (kind) == &ptk_ecal ? &ptk_hcal : NULL)
// NOLINTEND(bugprone-macro-parentheses)

/* One event that reads out every channel. The tests may write to its arrays. */
ptk_digis make_toy(const ptk_calorimeter_kind *kind, int64_t channels, double pileup, int64_t seed);
ptk_digis open_digis(const ptk_calorimeter_kind *kind, const char *path);
void close_digis(const ptk_digis *d);
/* Upstream's vectors. */
const char *shared_case_path(const ptk_calorimeter_kind *kind);

reference_hit fit_in_float64(const ptk_digis *d, const char *configuration, int64_t digi);
/* A case as `verify` takes it: the conditions, the chosen digis or else the first, and what they give in float64. */
void save_case(const char *path, const ptk_digis *d, const int64_t *chosen, int64_t count);
