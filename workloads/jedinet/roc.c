#include "jedinet/roc.h"

#include "base/memory.h"

typedef struct ranked_jet {
    double score;
    bool is_signal;
} ranked_jet;

static int by_falling_score(const void *a, const void *b)
{
    const double first = ((const ranked_jet *)a)->score, second = ((const ranked_jet *)b)->score;
    return (first < second) - (first > second);
}

/* Of each jet's share of the other kind that it is rightly ordered against. Either kind's mean is the area. */
typedef struct placements {
    double count, sum, squares;
} placements;

static void place(placements *all, int64_t jets, double share)
{
    all->count += (double)jets;
    all->sum += (double)jets * share;
    all->squares += (double)jets * share * share;
}

static double variance_of_mean(placements all)
{
    return all.count > 1 ? fmax(0, all.squares - all.sum * all.sum / all.count) / (all.count * (all.count - 1)) : NAN;
}

static void sweep_cut(const ranked_jet *ranked, ptk_roc *roc)
{
    const double signal = (double)roc->signal, background = (double)roc->background;
    placements of_signal = {0}, of_background = {0};
    for (int64_t first = 0, end = 0, reached = 0; first < roc->signal + roc->background; first = end) {
        int64_t hits = 0;
        for (; end < roc->signal + roc->background && ranked[end].score == ranked[first].score; end++)
            hits += ranked[end].is_signal;
        const int64_t misses = end - first - hits;
        const double earlier_hits = of_signal.count, earlier_misses = of_background.count;
        place(&of_signal, hits, 1 - (earlier_misses + 0.5 * (double)misses) / background);
        place(&of_background, misses, (earlier_hits + 0.5 * (double)hits) / signal);
        const int64_t step = (int64_t)of_signal.count * PTK_ROC_STEPS / roc->signal;
        if (step > reached)
            roc->points[roc->count++] =
                (struct ptk_roc_point){of_signal.count / signal, of_background.count / background};
        reached = step;
    }
    roc->area = of_signal.sum / signal;
    roc->area_error = sqrt(variance_of_mean(of_signal) + variance_of_mean(of_background));
}

ptk_status ptk_measure_roc(const ptk_jet_scores *scores, int class_number, ptk_roc *roc)
{
    *roc = (ptk_roc){.area = NAN, .area_error = NAN};
    ranked_jet *ranked;
    PTK_TRY(PTK_ALLOCATE(ranked, scores->jets));
    for (int64_t jet = 0; jet < scores->jets; jet++) {
        ranked[jet] = (ranked_jet){ptk_jet_log_odds(scores, jet, class_number), scores->labels[jet] == class_number};
        roc->signal += ranked[jet].is_signal;
    }
    roc->background = scores->jets - roc->signal;
    qsort(ranked, (size_t)scores->jets, sizeof *ranked, by_falling_score);
    if (roc->signal > 0 && roc->background > 0)
        sweep_cut(ranked, roc);
    free(ranked);
    return PTK_OK;
}
