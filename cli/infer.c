#include "base/arithmetic.h"
#include "base/clock.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "mlpf/particles_file.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct request {
    const char *model, *data, *split, *out;
    int64_t events, batch, show;
    bool force;
} request;

typedef struct job {
    const request *asked;
    ptk_mlpf_model *model;
    ptk_path weights;
    ptk_dataset *data, *truth; /* the same events; the first belongs to the thread that loads them */
    ptk_particles_file *file;
    const atomic_int *stop;
    progress bar;
    FILE *table;
    int64_t elements, particles, non_finite_events, non_finite_particles;
} job;

static void show_particle(const job *j, const ptk_particle *p)
{
    const char *name = ptk_detector_layout(j->model->config.dataset)->class_names[p ? p->cls_id : 0];
    if (p && p->cls_id)
        fprintf(j->table, " | %-23s %8.2f %6.2f %6.2f %8.2f", name ? name : "other", (double)p->pt, (double)p->eta,
                (double)p->phi, (double)p->energy);
    else
        fprintf(j->table, " | %-55s", "-");
}

static float shown_pt(const ptk_particle *truth, const ptk_particle *found)
{
    return fmaxf(truth->cls_id ? truth->pt : 0, found ? found->pt : 0);
}

/* The hardest particles of an event, true and reconstructed, matched by the element that they come from. */
static void show_event(const job *j, const ptk_reconstruction *result, const ptk_table *targets)
{
    fprintf(j->table, "\nEvent %" PRId64 ": the hardest of %" PRId64 " reconstructed particles (GeV)\nelement",
            result->event, result->particle_count);
    for (int side = 0; side < 2; side++)
        fprintf(j->table, " | %-23s %8s %6s %6s %8s", side ? "reconstructed" : "true", "pt", "eta", "phi", "energy");
    float below = INFINITY;
    for (int64_t line = 0; line < j->asked->show; line++) {
        ptk_particle best = {0};
        const ptk_particle *best_found = NULL, *next = result->particles;
        for (int64_t row = 0; row < targets->rows; row++) {
            const float *y = ptk_table_row(targets, row);
            const ptk_particle truth =
                ptk_make_particle(j->model->config.dataset, 0, row, y[PTK_Y_CLASS], y + PTK_Y_PT);
            const ptk_particle *found =
                next < result->particles + result->particle_count && next->element == row ? next++ : NULL;
            if (shown_pt(&truth, found) < below && shown_pt(&truth, found) > shown_pt(&best, best_found)) {
                best = truth;
                best_found = found;
            }
        }
        if ((below = shown_pt(&best, best_found)) <= 0)
            break;
        fprintf(j->table, "\n%7d", best.element);
        show_particle(j, &best);
        show_particle(j, best_found);
    }
    fputs("\n\n", j->table);
    fflush(j->table);
}

static ptk_status show_first_event(job *j, const ptk_reconstruction *result)
{
    ptk_event event = {0};
    const ptk_status status = ptk_dataset_read(j->truth, result->event, &event);
    if (status == PTK_OK)
        show_event(j, result, &event.ytarget);
    ptk_event_release(&event);
    return status;
}

static ptk_status take_event(void *self, const ptk_reconstruction *result)
{
    job *j = self;
    if (atomic_load(j->stop))
        return ptk_fail(PTK_ERR_SYSTEM, "interrupted, so %s was not written", j->asked->out);
    if (j->truth && result->event == 0)
        PTK_TRY(show_first_event(j, result));
    j->elements += result->elements;
    j->particles += result->particle_count;
    for (int64_t p = 0; p < result->particle_count; p++)
        j->non_finite_particles += !isfinite(result->particles[p].pt) || !isfinite(result->particles[p].energy);
    if (result->has_non_finite_input && j->non_finite_events++ == 0) {
        clear_progress(&j->bar);
        tell("warning: event %" PRId64 " has NaN or infinity among its features, which spoils its particles",
             result->event);
    }
    update_progress(&j->bar, result->event + 1, NAN);
    return ptk_particles_file_add(j->file, result);
}

static ptk_status open_inputs(const context *c, job *j)
{
    const request *asked = j->asked;
    ptk_safetensors *weights;
    PTK_TRY(ptk_mlpf_open_weights(asked->model, &weights));
    const ptk_status status = ptk_mlpf_model_load(weights, c->settings, c->device, &j->model);
    snprintf(j->weights.text, sizeof j->weights.text, "%s", ptk_safetensors_path(weights));
    ptk_safetensors_close(weights);
    PTK_TRY(status);
    PTK_TRY(ptk_dataset_open(asked->data, asked->split, &j->data));
    if (ptk_mlpf_check_data(&j->model->config, j->data) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s does not fit %s", asked->model, asked->data);
    if (j->data->features < j->model->config.input_dim)
        tell("the model takes %" PRId64 " columns and the data has %d, so the rest count as zero",
             j->model->config.input_dim, j->data->features);
    return asked->show ? ptk_dataset_open(asked->data, asked->split, &j->truth) : PTK_OK;
}

/* Events of tracks and clusters are too small to keep the threads busy one at a time. */
static int64_t choose_batch(const job *j)
{
    const int detector = j->model->config.dataset;
    return j->asked->batch ? j->asked->batch : detector == PTK_DETECTOR_CLIC || detector == PTK_DETECTOR_CLD ? 16 : 1;
}

static ptk_status infer(context *c, job *j)
{
    const request *asked = j->asked;
    PTK_TRY(open_inputs(c, j));
    PTK_TRY(prepare_output_file(asked->out, asked->force, j->weights.text));
    PTK_TRY(ptk_particles_file_open(asked->out, &j->file));
    tell_device(c->device);
    const int64_t events = ptk_min(asked->events, j->data->events);
    j->bar = start_progress("event", events, 1);
    ptk_status status = ptk_mlpf_reconstruct(j->model, j->data, events, choose_batch(j), take_event, j);
    status = ptk_particles_file_finish(j->file, status);
    clear_progress(&j->bar);
    if (status != PTK_OK && atomic_load(j->stop)) {
        tell("%s", ptk_error_message());
        c->exit_status = EXIT_SIGNAL_BASE + atomic_load(j->stop);
        return PTK_OK;
    }
    PTK_TRY(status);
    tell("wrote %" PRId64 " particles of %" PRId64 " events (split %s) to %s", j->particles, events,
         j->data->split_names[j->data->split], asked->out);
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
    request asked = {.events = INT64_MAX};
    const option options[] = {
        {"--model", "RUN", "a run's folder, or one of its files such as RUN/checkpoints/best.safetensors", true,
         .text = &asked.model},
        {"--data", "D", "a dataset's folder, toy:clic or toy:cms", true, .text = &asked.data},
        {"--out", "FILE", "the particles, as .csv or .safetensors", true, .text = &asked.out},
        {"--split", "S", "train by default, else the only split", .text = &asked.split},
        {"--events", "N", "only the first N events", .integer = &asked.events, .min = 1, .max = 1e15},
        {"--batch", "B", "events at a time; it does not change the result", .integer = &asked.batch, .min = 1,
         .max = 1 << 20},
        {"--pad-multiple", "M", "pad as upstream would; by default, as in training",
         .setting = "pad_to_multiple_elements"},
        {"--show", "N", "print the first event's N hardest particles beside the true ones", .integer = &asked.show,
         .max = 1e6},
        {"--force", NULL, "replace FILE", .flag = &asked.force},
        {0},
    };
    PTK_TRY(start_command(c, options, "--model runs/toy --data toy:clic --split test --out particles.csv"));
    if (!c->device)
        return PTK_OK;
    PTK_TRY(require_one_task(c));
    job j = {.asked = &asked, .stop = catch_stop_signals(), .table = c->json ? stderr : stdout};
    const ptk_status status = infer(c, &j);
    ptk_dataset_close(j.truth);
    ptk_dataset_close(j.data);
    ptk_mlpf_model_destroy(j.model);
    return status;
}
