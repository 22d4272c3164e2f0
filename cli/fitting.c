#include "cli/fitting.h"

#include <string.h>

enum { ACCELERATOR_STREAMS = 4 };

const fit_request default_fit_request = {
    .data = "toy", .configuration = "hlt", .streams = -1, .seed = -1, .channels = -1, .occupancy = -1, .pileup = -1};

bool is_toy(const fit_request *asked)
{
    return strcmp(asked->data, "toy") == 0;
}

static ptk_status open_data(const ptk_calorimeter_kind *kind, const fit_request *asked, int64_t first_event,
                            int64_t events, ptk_safetensors **out)
{
    if (!is_toy(asked) && (asked->seed >= 0 || asked->channels >= 0 || asked->occupancy >= 0 || asked->pileup >= 0))
        return ptk_fail(PTK_ERR_ARGUMENT, "--occupancy, --pileup, --channels and --seed are for --data toy");
    if (!is_toy(asked))
        return ptk_safetensors_open(asked->data, out);
    ptk_toy_calorimeter toy = ptk_default_toy_calorimeter;
    toy.first_event = first_event;
    toy.events = events;
    toy.seed = asked->seed < 0 ? toy.seed : asked->seed;
    toy.channels = asked->channels < 0 ? toy.channels : asked->channels;
    toy.occupancy = asked->occupancy < 0 ? toy.occupancy : asked->occupancy;
    toy.pileup = asked->pileup < 0 ? toy.pileup : asked->pileup;
    return ptk_make_toy_digis(kind, &toy, out);
}

ptk_status open_fitting(const context *c, const ptk_calorimeter_kind *kind, const fit_request *asked,
                        int64_t first_event, int64_t events, fitting *f)
{
    const ptk_device_info *device = ptk_device_describe(c->device);
    if (asked->cpu_streams && !device->is_accelerator)
        return ptk_fail(PTK_ERR_ARGUMENT, "--cpu-streams shares events with an accelerator, and the device is the CPU. "
                                          "Use --streams, or --device gpu");
    PTK_TRY(open_data(kind, asked, first_event, events, &f->file));
    PTK_TRY(ptk_read_digis(f->file, kind, &f->digis));

    ptk_calorimeter_options options = {
        .device = c->device, .amplitude_errors = asked->has_errors, .configuration = asked->configuration};
    const int usual_streams = device->is_accelerator ? ACCELERATOR_STREAMS : device->threads;
    PTK_TRY(
        ptk_streams_add(&f->streams, &f->digis, &options, asked->streams < 0 ? usual_streams : (int)asked->streams));
    options.device = NULL;
    return asked->cpu_streams ? ptk_streams_add(&f->streams, &f->digis, &options, (int)asked->cpu_streams) : PTK_OK;
}

void close_fitting(fitting *f)
{
    ptk_streams_release(&f->streams);
    ptk_safetensors_close(f->file);
}

json_t *describe_fit_request(const ptk_calorimeter_kind *kind, const fit_request *asked)
{
    return json_pack("{s:s, s:b, s:o, s:b, s:I, s:I, s:f, s:f}", "detector", kind->name, "--data toy", is_toy(asked),
                     "--configuration", ptk_json_name(asked->configuration), "--errors", asked->has_errors, "--seed",
                     (json_int_t)asked->seed, "--channels", (json_int_t)asked->channels, "--occupancy",
                     asked->occupancy, "--pileup", asked->pileup);
}
