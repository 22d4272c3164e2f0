#include "jedinet/scores.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Ranks meet after each round of so many batches, so that none waits for the others longer than that. */
enum { ROUND_BATCHES = 64 };

void ptk_jet_scores_release(ptk_jet_scores *scores)
{
    free(scores->logits);
    free(scores->labels);
    *scores = (ptk_jet_scores){0};
}

static ptk_status submit_batch(const ptk_scoring *s, int64_t first, int64_t end, int64_t turn, ptk_jet_batch *batch,
                               ptk_jet_scores *scores)
{
    batch->jets = batch->nodes = 0;
    for (int64_t index = first; index < end; index++) {
        ptk_labelled_jet jet;
        PTK_TRY(ptk_jet_set_read(s->jets, index, &jet));
        PTK_TRY(ptk_jet_batch_add(batch, jet, s->model->config.slots, s->model->config.features));
        scores->labels[index] = jet.label;
    }
    return ptk_jedinet_submit(s->model, batch, &(ptk_pass){.turn = turn});
}

static ptk_status collect_batch(const ptk_scoring *s, int64_t first, int64_t end, int64_t turn, ptk_jet_scores *scores)
{
    const float *logits;
    PTK_TRY(ptk_jedinet_collect_logits(s->model, turn, &logits));
    for (int64_t i = 0; i < (end - first) * scores->classes; i++) {
        if (!isfinite(logits[i]))
            return ptk_fail(PTK_ERR_NUMERIC,
                            "the logits of jet %" PRId64 " of %s are not finite. Has the model diverged?",
                            first + i / scores->classes, s->jets->name);
        scores->logits[first * scores->classes + i] = logits[i];
    }
    return PTK_OK;
}

/* Each batch is submitted before the one before it is waited for. */
static ptk_status score_range(const ptk_scoring *s, int64_t begin, int64_t end, ptk_jet_batch *batch,
                              ptk_jet_scores *scores)
{
    for (int64_t turn = 0, first = begin; first < end + s->batch && begin < end; turn++, first += s->batch) {
        if (first < end)
            PTK_TRY(submit_batch(s, first, ptk_min(end, first + s->batch), turn, batch, scores));
        if (turn > 0)
            PTK_TRY(collect_batch(s, first - s->batch, ptk_min(end, first), turn - 1, scores));
    }
    return PTK_OK;
}

static ptk_status score_share(const ptk_scoring *s, ptk_jet_batch *batch, ptk_jet_scores *scores, double *stop)
{
    const int64_t each = ptk_ceil_div(s->count, s->crew->size), round = ROUND_BATCHES * s->batch;
    const int64_t begin = each * s->crew->rank, end = ptk_min(s->count, begin + each);
    for (int64_t done = 0; done < each && *stop == 0; done += round) {
        PTK_TRY(
            ptk_crew_agree(s->crew, score_range(s, begin + done, ptk_min(end, begin + done + round), batch, scores)));
        *stop = s->stop ? atomic_load(s->stop) : 0;
        PTK_TRY(ptk_crew_reduce(s->crew, stop, 1, PTK_MAXIMUM));
    }
    return PTK_OK;
}

ptk_status ptk_score_jets(ptk_scoring scoring, ptk_jet_scores *scores, int *stopped)
{
    *scores = (ptk_jet_scores){scoring.count, scoring.model->config.classes, .is_toy = scoring.jets->is_toy};
    snprintf(scores->dataset, sizeof scores->dataset, "%s, split %s", scoring.jets->name, scoring.jets->split);
    const int64_t logits = scores->jets * scores->classes;
    ptk_status status = PTK_ALLOCATE(scores->logits, logits);
    PTK_TRY(ptk_crew_agree(scoring.crew, status == PTK_OK ? PTK_ALLOCATE(scores->labels, scores->jets) : status));
    ptk_jet_batch batch = {0};
    double stop = 0;
    status = score_share(&scoring, &batch, scores, &stop);
    ptk_jet_batch_release(&batch);
    *stopped = (int)stop;
    if (status != PTK_OK || !scoring.crew->comm)
        return status;
    /* Each rank has zeros outside its share, so sums of integers carry the bits over. */
    PTK_TRY(ptk_allreduce(scoring.crew->comm, scores->logits, scores->logits, logits, PTK_INT32, PTK_SUM));
    return ptk_allreduce(scoring.crew->comm, scores->labels, scores->labels, scores->jets, PTK_INT32, PTK_SUM);
}

int32_t ptk_predicted_class(const ptk_jet_scores *scores, int64_t jet)
{
    const float *logits = scores->logits + jet * scores->classes;
    int32_t best = 0;
    for (int32_t c = 1; c < scores->classes; c++)
        best = logits[c] > logits[best] ? c : best;
    return best;
}

double ptk_jet_accuracy(const ptk_jet_scores *scores)
{
    int64_t right = 0;
    for (int64_t jet = 0; jet < scores->jets; jet++)
        right += ptk_predicted_class(scores, jet) == scores->labels[jet];
    return (double)right / (double)scores->jets;
}

double ptk_jet_log_odds(const ptk_jet_scores *scores, int64_t jet, int64_t class_number)
{
    const float *logits = scores->logits + jet * scores->classes;
    double top = -INFINITY, others = 0;
    for (int64_t c = 0; c < scores->classes; c++)
        top = c != class_number && logits[c] > top ? logits[c] : top;
    for (int64_t c = 0; c < scores->classes; c++)
        others += c != class_number ? exp(logits[c] - top) : 0;
    return logits[class_number] - top - log(others);
}
