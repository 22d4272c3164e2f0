#include "base/clock.h"
#include "base/memory.h"
#include "cli/data_options.h"
#include "cli/event_table.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/tagging.h"
#include "mlpf/particles_file.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_FLAWS_TOLD = 10 };

typedef struct request {
    reconstruction_request work;
    const char *out;
    int64_t show;
    bool force;
} request;

/* What the first rank hears of an event, before its encoded results. */
typedef struct report {
    int64_t elements, particles, non_finite_particles;
    ptk_flaw flaw;
} report;

typedef struct job {
    const request *asked;
    reconstruction work;
    ptk_particles_encoder encoder;
    ptk_funnel *funnel;
    ptk_byte_buffer message;
    const atomic_int *stop;
    FILE *table;

    /* The first rank's, and while the funnel is open its thread's. */
    ptk_particles_file *file;
    progress bar;
    int64_t elements, particles, non_finite_events, non_finite_particles;
} job;

static ptk_status fail_interrupted(const job *j)
{
    return ptk_fail(PTK_ERR_SYSTEM, "interrupted, so %s was not written", j->asked->out);
}

static ptk_status report_event(void *self, const ptk_reconstruction *result)
{
    job *j = self;
    if (atomic_load(j->stop))
        return fail_interrupted(j);
    if (j->asked->show && result->event == 0)
        show_event(j->table, j->work.model->config.dataset, j->asked->show, result, &result->stored->ytarget);
    report r = {.elements = result->elements, .particles = result->particle_count, .flaw = result->flaw};
    for (int64_t p = 0; p < result->particle_count; p++)
        r.non_finite_particles += !isfinite(result->particles[p].pt) || !isfinite(result->particles[p].energy);
    j->message.size = 0;
    ptk_append(&j->message, &r, sizeof r);
    PTK_TRY(ptk_particles_encode(&j->encoder, result, &j->message));
    return ptk_funnel_add(j->funnel, result->event, j->message.data, j->message.size);
}

static ptk_status write_event(void *self, int64_t event, const void *data, size_t bytes)
{
    job *j = self;
    const report *r = data;
    j->elements += r->elements;
    j->particles += r->particles;
    j->non_finite_particles += r->non_finite_particles;
    if (r->flaw.is_found && j->non_finite_events++ < MAX_FLAWS_TOLD) {
        clear_progress(&j->bar);
        tell("warning: event %" PRId64 " has NaN or infinity in column %" PRId64 " of element %" PRId64
             ", which spoils its particles",
             event, r->flaw.column, r->flaw.element);
    }
    update_progress(&j->bar, event + 1, NAN);
    return ptk_particles_file_add(j->file, (const uint8_t *)(r + 1), bytes - sizeof *r);
}

static ptk_status check_ranks_alike(context *c, const job *j)
{
    const request *asked = j->asked;
    json_t *identity = describe_reconstruction(&j->work, &asked->work);
    ptk_json_put(&identity, "--show", json_integer(asked->show));
    return check_same_command(c, identity, asked->out, asked->force);
}

/* Events and predictions have the same ending, and no --force should cost a simulation's output. */
static ptk_status refuse_to_replace_events(const char *path)
{
    ptk_dataset *events;
    if (!ptk_path_ends_with(path, ".parquet") || ptk_dataset_open(path, NULL, &events) != PTK_OK)
        return PTK_OK;
    ptk_dataset_close(events);
    return ptk_fail(PTK_ERR_ARGUMENT, "%s holds a dataset's events, not predictions. Choose another --out", path);
}

static ptk_status open_output(const context *c, job *j)
{
    PTK_TRY(ptk_particles_encoder_start(&j->encoder, j->asked->out, &j->work.model->config, j->work.data->has_pythia));
    j->work.model->fetches_heads = j->encoder.format == PTK_PARTICLES_PARQUET;
    if (!is_first_rank(c))
        return PTK_OK;
    PTK_TRY(refuse_to_replace_events(j->asked->out));
    PTK_TRY(prepare_results_file(j->asked->out, j->asked->force, j->work.weights.text));
    PTK_TRY(ptk_particles_file_open(j->asked->out, &j->encoder, &j->work.provenance, &j->file));
    tell_device(c->device);
    return PTK_OK;
}

/* Sets *signal if any rank has caught one, even a rank that had no event left at which to notice it. */
static ptk_status reconstruct(context *c, job *j, int64_t events, int *signal)
{
    j->bar = start_progress("event", events, 1);
    PTK_TRY(ptk_funnel_open(&c->crew, write_event, j, &j->funnel));
    const ptk_status own =
        ptk_mlpf_reconstruct(j->work.model, j->work.data, events, j->work.batch, j->funnel, report_event, j);
    const ptk_status status = ptk_funnel_close(j->funnel, own);
    double caught = atomic_load(j->stop);
    if (status != PTK_ERR_PEER)
        PTK_TRY(ptk_crew_reduce(&c->crew, &caught, 1, PTK_MAXIMUM));
    if (!(*signal = (int)caught))
        return status;
    c->crew.has_failed_together = true;
    return fail_interrupted(j);
}

static ptk_status infer(context *c, job *j)
{
    const request *asked = j->asked;
    const ptk_status opened = open_reconstruction(c, &asked->work, &j->work);
    if (opened != PTK_OK)
        return ptk_crew_agree(&c->crew, opened);
    PTK_TRY(ptk_crew_agree(&c->crew, PTK_OK));
    PTK_TRY(check_ranks_alike(c, j));
    const int64_t events = j->work.events;
    int signal = 0;
    ptk_status status = ptk_crew_agree(&c->crew, open_output(c, j));
    if (status == PTK_OK)
        status = reconstruct(c, j, events, &signal);
    /* The other ranks do not wait for this, which may take longer than a collective may. */
    if (j->file)
        status = ptk_particles_file_finish(j->file, status);
    clear_progress(&j->bar);
    if (signal) {
        if (is_first_rank(c))
            tell("%s", ptk_error_message());
        c->exit_status = EXIT_SIGNAL_BASE + signal;
        return PTK_OK;
    }
    if (status != PTK_OK || !is_first_rank(c))
        return status;
    tell("wrote %" PRId64 " particles of %" PRId64 " events (split %s) to %s", j->particles, events,
         j->work.data->split_names[j->work.data->split], asked->out);
    if (j->non_finite_events > MAX_FLAWS_TOLD)
        tell("warning: %" PRId64 " events in all have NaN or infinity among their features", j->non_finite_events);
    if (j->non_finite_particles || (j->elements && !j->particles))
        tell("warning: %s. Has the model diverged, or hardly been trained?",
             j->particles ? "some particles have an infinite pt or energy" : "no element gave a particle");
    if (!c->json)
        return PTK_OK;
    return print_result(c,
                        json_pack("{s:I, s:I, s:I, s:I, s:f}", "events", (json_int_t)events, "elements",
                                  (json_int_t)j->elements, "particles", (json_int_t)j->particles, "non_finite_events",
                                  (json_int_t)j->non_finite_events, "seconds", ptk_seconds() - j->bar.started));
}

ptk_status run_infer(context *c)
{
    request asked = {.work.events = INT64_MAX};
    const option options[] = {
        {"--model", "RUN", "a run's folder or one of its files of weights, ours or upstream's", true,
         .text = &asked.work.model},
        {"--data", "D", DATA_HELP, true, .text = &asked.work.data},
        DATA_OPTIONS(&asked.work.data_options),
        {"--out", "FILE",
         "upstream's predictions as .parquet, or the particles or jets' scores as .csv or .safetensors", true,
         .text = &asked.out},
        RECONSTRUCTION_OPTIONS(&asked.work),
        {"--show", "N", "print the first event's N hardest particles beside the true ones", .integer = &asked.show,
         .max = 1e6},
        {"--force", NULL, "replace FILE", .flag = &asked.force},
        {0},
    };
    PTK_TRY(start_shared_command(c, options, "--model runs/toy --data toy:clic --split test --out particles.csv"));
    if (!c->device)
        return PTK_OK;
    if (ptk_is_jedinet_path(asked.work.model))
        return asked.show ? ptk_fail(PTK_ERR_ARGUMENT, "--show is for MLPF alone")
                          : infer_jets(c, &asked.work, asked.out, asked.force);
    job j = {.asked = &asked, .stop = catch_stop_signals(), .table = c->json ? stderr : stdout};
    const ptk_status status = infer(c, &j);
    ptk_byte_buffer_release(&j.message);
    ptk_particles_encoder_release(&j.encoder);
    close_reconstruction(&j.work);
    return status;
}
