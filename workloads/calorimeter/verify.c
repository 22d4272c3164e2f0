#include "calorimeter/verify.h"

#include "base/memory.h"
#include "calorimeter/calorimeter.h"
#include "calorimeter/hits.h"

#include <stdio.h>
#include <string.h>

typedef struct fit_to_run {
    const ptk_calorimeter_kind *kind;
    const char *configuration;
    bool has_errors, has_samples;
    const char *members[6]; /* ended by NULL */
} fit_to_run;

static const fit_to_run FITS[] = {
    {&ptk_ecal, "hlt", .has_errors = true, .members = {"amplitudes", "chi2", "path", "amplitude_error"}},
    {&ptk_ecal, "prefit", .members = {"amplitudes", "chi2", "path"}},
    {&ptk_hcal, "hlt", .has_samples = true, .members = {"amplitudes", "energy", "chi2", "path"}},
    {&ptk_hcal, "prefit", .members = {"amplitudes", "energy", "chi2", "path", "time"}},
    {&ptk_hcal, "cctime", .members = {"time"}},
    {0},
};

static ptk_status list_samples(ptk_tensor_list *results, const char *name, size_t offset, const ptk_fit_call *call)
{
    void *data;
    PTK_TRY(ptk_tensor_list_append(
        results, &(ptk_stored_tensor){name, "F32", 2, .dims = {call->count, PTK_HCAL_SAMPLES}}, &data));
    for (int64_t digi = 0; digi < call->count; digi++)
        memcpy((float *)data + digi * PTK_HCAL_SAMPLES, (const char *)&call->samples[digi] + offset,
               PTK_HCAL_SAMPLES * sizeof(float));
    return PTK_OK;
}

static ptk_status run_fit(const fit_to_run *fit, const ptk_digis *d, ptk_device *device, ptk_fit_call call,
                          ptk_tensor_list *results)
{
    const ptk_calorimeter_options options = {
        .device = device, .amplitude_errors = fit->has_errors, .configuration = fit->configuration};
    ptk_calorimeter *calorimeter;
    PTK_TRY(ptk_calorimeter_create(d->kind, &d->conditions, &options, &calorimeter));
    call.samples = fit->has_samples ? call.samples : NULL;
    const ptk_status status = ptk_calorimeter_run(calorimeter, &call);
    ptk_calorimeter_destroy(calorimeter);
    PTK_TRY(status);

    char prefix[16];
    snprintf(prefix, sizeof prefix, "%s.", fit->configuration);
    for (const char *const *member = fit->members; *member; member++)
        PTK_TRY(ptk_list_hit_member(results, prefix, *member, d->kind, call.hits, d->count));
    if (!call.samples)
        return PTK_OK;
    PTK_TRY(list_samples(results, "charge", offsetof(ptk_hcal_samples, charge), &call));
    return list_samples(results, "variance", offsetof(ptk_hcal_samples, variance), &call);
}

ptk_status ptk_calorimeter_verify_compute(const ptk_digis *digis, ptk_device *device, ptk_tensor_list *results)
{
    ptk_fit_call call = {digis->count, digis->words, digis->channels, NULL, NULL};
    ptk_status status = PTK_ALLOCATE(call.hits, call.count);
    if (status == PTK_OK)
        status = PTK_ALLOCATE(call.samples, call.count);
    for (const fit_to_run *fit = FITS; fit->kind && status == PTK_OK; fit++)
        if (fit->kind == digis->kind)
            status = run_fit(fit, digis, device, call, results);
    free(call.hits);
    free(call.samples);
    return status;
}
