#include "mlpf/data/toy.h"

#include "mlpf/data/toy/stages.h"

#include <stdlib.h>

static ptk_status run_stages(const toy_setup *setup, uint64_t key, toy_particles *particles, toy_signals *signals,
                             ptk_event *event)
{
    ptk_random random = ptk_random_stream((uint64_t)setup->detector, key);
    PTK_TRY(ptk_toy_collide(&setup->beams, &random, particles));
    PTK_TRY(ptk_toy_respond(setup, particles, &random, signals));
    PTK_TRY(ptk_toy_read_out(setup, signals, &random, &event->x));
    PTK_TRY(ptk_toy_write_truth(setup, particles, signals, event));
    return ptk_toy_reconstruct(setup, &event->x, &event->ycand);
}

ptk_status ptk_toy_generate(ptk_detector detector, uint64_t key, ptk_event *event)
{
    if (detector != PTK_DETECTOR_CLIC && detector != PTK_DETECTOR_CMS)
        return ptk_fail(PTK_ERR_ARGUMENT, "there are no toy events for the detector %s; choose clic or cms",
                        detector == PTK_DETECTOR_UNKNOWN ? "unknown" : ptk_detector_names[detector]);
    const toy_setup *setup = detector == PTK_DETECTOR_CMS ? &ptk_toy_cms : &ptk_toy_clic;
    toy_particles particles = {0};
    toy_signals signals = {0};
    const ptk_status status = run_stages(setup, key, &particles, &signals, event);
    free(signals.items);
    free(particles.items);
    return status;
}
