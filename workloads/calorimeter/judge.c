/* Holds a case's results against what it expects. docs/calorimeter.md explains the limits. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "calorimeter/verify.h"

#include <string.h>

/* What a digi's largest difference is divided by, unless `floor` is more. */
typedef enum measure {
    ABSOLUTE,
    OVER_LARGEST,         /* of its expected values */
    IN_TIME_OVER_LARGEST, /* the same, for that entry alone */
    OVER_LARGEST_ENERGY,  /* that of its amplitudes, whose name is `beside`, times its gain */
} measure;

typedef struct check {
    const ptk_calorimeter_kind *kind;
    const char *tensor, *groups[2];
    measure measure;
    double floor;
    double limits[2]; /* for 99% of the digis and for all. A negative one is not judged. */
    const char *beside;
} check;

#define CHECK(kind, tensor, group, ...)                      \
    {                                                        \
        &(kind), tensor, {group ", 99%", group}, __VA_ARGS__ \
    }
#define NONE (-1)
#define ECAL_CHECKS(c)                                                                               \
    CHECK(ptk_ecal, c ".amplitudes", c " in time", IN_TIME_OVER_LARGEST, 1, .limits = {3e-5, 5e-3}), \
        CHECK(ptk_ecal, c ".amplitudes", c " amplitudes", OVER_LARGEST, 1, .limits = {2e-3, NONE}),  \
        CHECK(ptk_ecal, c ".chi2", c " chi2", OVER_LARGEST, 1, .limits = {2e-3, 1e-2}),              \
        CHECK(ptk_ecal, c ".path", c " path", ABSOLUTE, 1, .limits = {NONE, 0})
#define HCAL_CHECKS(c)                                                                                      \
    CHECK(ptk_hcal, c ".amplitudes", c " amplitudes", OVER_LARGEST, 100, .limits = {2e-5, 5e-4}),           \
        CHECK(ptk_hcal, c ".energy", c " energy", OVER_LARGEST_ENERGY, 100, {2e-5, 5e-4}, c ".amplitudes"), \
        CHECK(ptk_hcal, c ".chi2", c " chi2", OVER_LARGEST, 1, .limits = {1e-4, 2e-3}),                     \
        CHECK(ptk_hcal, c ".path", c " path", ABSOLUTE, 1, .limits = {NONE, 0})

static const check CHECKS[] = {
    ECAL_CHECKS("hlt"),
    CHECK(ptk_ecal, "hlt.amplitude_error", "hlt error", OVER_LARGEST, 1, .limits = {1e-2, NONE}),
    ECAL_CHECKS("prefit"),
    CHECK(ptk_hcal, "charge", "charge", OVER_LARGEST, 100, .limits = {NONE, 2e-6}),
    CHECK(ptk_hcal, "variance", "variance", OVER_LARGEST, 1, .limits = {NONE, 2e-6}),
    HCAL_CHECKS("hlt"),
    HCAL_CHECKS("prefit"),
    CHECK(ptk_hcal, "prefit.time", "linear time", ABSOLUTE, 1, .limits = {NONE, 0.05}),
    CHECK(ptk_hcal, "cctime.time", "correlation time", ABSOLUTE, 1, .limits = {0, NONE}),
};

static double value_of(const ptk_stored_tensor *tensor, int64_t at)
{
    if (strcmp(tensor->dtype, "U8") == 0)
        return ((const uint8_t *)tensor->data)[at];
    return ((const float *)tensor->data)[at];
}

static double largest_of(const ptk_stored_tensor *tensor, int64_t digi, double floor)
{
    const int64_t width = tensor->rank > 1 ? tensor->dims[1] : 1;
    for (int64_t at = digi * width; at < (digi + 1) * width; at++)
        if (fabs(value_of(tensor, at)) > floor) /* GCC 12 for Arm crashes on fmax here */
            floor = fabs(value_of(tensor, at));
    return floor;
}

static double error_of(const check *own, const ptk_digis *d, const ptk_tensor_list *results,
                       const ptk_stored_tensor *got, const ptk_stored_tensor *want, int64_t digi)
{
    const int64_t width = want->rank > 1 ? want->dims[1] : 1;
    double difference = 0;
    for (int64_t entry = 0; entry < width; entry++) {
        const double ours = value_of(got, digi * width + entry), theirs = value_of(want, digi * width + entry);
        const bool is_same = ours == theirs || (isnan(ours) && isnan(theirs));
        if (!is_same && (own->measure != IN_TIME_OVER_LARGEST || entry == d->kind->in_time))
            difference = isnan(ours - theirs) ? INFINITY : fmax(difference, fabs(ours - theirs));
    }
    if (own->measure == ABSOLUTE || isinf(difference))
        return difference;
    if (own->measure != OVER_LARGEST_ENERGY)
        return difference / largest_of(want, digi, own->floor);
    return difference / largest_of(ptk_tensor_list_find(results, own->beside), digi, own->floor) /
           d->conditions.hcal.gain[d->channels[digi]];
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static ptk_status judge(const check *own, const ptk_digis *d, const ptk_tensor_list *results, double *errors,
                        ptk_verdict *verdicts, int *count)
{
    const ptk_stored_tensor *got = ptk_tensor_list_find(results, own->tensor);
    const ptk_stored_tensor *want = ptk_safetensors_find(d->file, own->tensor);
    if (!want || d->count == 0)
        return PTK_OK;
    if (strcmp(got->dtype, want->dtype) != 0 || got->rank != want->rank ||
        memcmp(got->dims, want->dims, (size_t)got->rank * sizeof *got->dims) != 0)
        return ptk_fail(PTK_ERR_NUMERIC, "%s expects %s, which its digis do not give in that type and shape",
                        ptk_safetensors_path(d->file), want->name);
    int64_t digis = 0;
    for (int64_t digi = 0; digi < d->count; digi++) {
        errors[digis] = error_of(own, d, results, got, want, digi);
        /* A right mark for "no time" must not make room for wrong times. */
        digis += own->measure != ABSOLUTE || errors[digis] > 0 || value_of(want, digi) > -999;
    }
    if (digis == 0)
        errors[digis++] = 0;
    qsort(errors, (size_t)digis, sizeof *errors, ascending);
    const int64_t judged[] = {ptk_ceil_div(99 * digis, 100), digis};
    for (int share = 0; share < PTK_COUNT(judged); share++)
        if (own->limits[share] >= 0)
            verdicts[(*count)++] =
                (ptk_verdict){own->groups[share], want->name, 1, errors[judged[share] - 1], own->limits[share]};
    return PTK_OK;
}

ptk_status ptk_calorimeter_verify_compare(const ptk_digis *digis, const ptk_tensor_list *results,
                                          ptk_verdict verdicts[PTK_MAX_FIT_VERDICTS], int *count)
{
    double *errors;
    ptk_status status = PTK_ALLOCATE(errors, digis->count);
    *count = 0;
    for (const check *own = CHECKS; own < CHECKS + PTK_COUNT(CHECKS) && status == PTK_OK; own++)
        if (own->kind == digis->kind)
            status = judge(own, digis, results, errors, verdicts, count);
    free(errors);
    return status;
}
