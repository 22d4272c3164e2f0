#include "train/batch_plan.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "train/deal.h"
#include "train/groups.h"

#include <string.h>

/* So that planning does not grow with the job, ranks form teams that each deal their samples among themselves. The
 * costs of thousands differ little from team to team, and pricing those of 256 ranks is cheaper than reading one's
 * own. */
enum { MOST_TEAM_SAMPLES = 16384, MOST_TEAM_RANKS = 256 };

typedef struct team {
    int ranks, own;     /* `own` counts within the team */
    int64_t begin, end; /* its places in the batch */
} team;

static team find_team(const ptk_crew *crew, int64_t samples)
{
    const int64_t ranks = crew->size;
    const int64_t teams =
        ptk_ceil_div(ranks, ptk_max(1, ptk_min(MOST_TEAM_RANKS, MOST_TEAM_SAMPLES * ranks / samples)));
    const int64_t own = ((crew->rank + 1) * teams - 1) / ranks; /* all are of nearly one size */
    const int first = (int)(own * ranks / teams), end = (int)((own + 1) * ranks / teams);
    return (team){end - first, crew->rank - first, samples * first / ranks, samples * end / ranks};
}

/* Free *owners, also if this fails. */
static ptk_status deal_share(const ptk_trainable *model, bool validation, const ptk_share *share, int hands,
                             int **owners)
{
    PTK_TRY(PTK_ALLOCATE(*owners, share->count));
    if (hands == 1)
        return PTK_OK;
    int64_t *costs;
    PTK_TRY(PTK_ALLOCATE(costs, share->count));
    for (int64_t i = 0; model->cost && i < share->count; i++)
        costs[i] = model->cost(model->data, validation, share->samples[i].index);
    const ptk_status status = ptk_deal(costs, share->count, hands, *owners);
    free(costs);
    return status;
}

static ptk_status keep_own_samples(const ptk_trainable *model, bool validation, team t, ptk_share *share)
{
    int *owners;
    const ptk_status status = deal_share(model, validation, share, t.ranks, &owners);
    int64_t kept = 0;
    for (int64_t i = 0; status == PTK_OK && i < share->count; i++)
        if (owners[i] == t.own)
            share->samples[kept++] = share->samples[i];
    share->count = kept;
    free(owners);
    return status;
}

static int64_t sample_at(const ptk_trainable *model, const ptk_recipe *recipe, int64_t position)
{
    const int64_t count = model->training_samples;
    if (recipe->shuffle && model->shuffle)
        return model->shuffle(model->data, ptk_recipe_order_key(recipe, position / count), position % count);
    return ptk_recipe_sample(recipe, count, position);
}

ptk_status ptk_share_global_batch(const ptk_trainable *model, const ptk_recipe *recipe, const ptk_crew *crew,
                                  int64_t step, ptk_share *share)
{
    const ptk_turn turn = ptk_group_turn(model, recipe, step);
    const ptk_group group = ptk_group_at(model, recipe, turn.queue);
    const ptk_trainable narrowed = ptk_narrow_to_group(model, group);
    team t = find_team(crew, group.batch_size);
    const int64_t earlier = turn.earlier * group.batch_size;
    const uint64_t step_key = ptk_mix(ptk_mix_text((uint64_t)recipe->seed, "noise"), (uint64_t)step);
    PTK_TRY(PTK_RESERVE(share->samples, share->capacity, t.end - t.begin));
    share->count = 0;
    for (int64_t place = t.begin; place < t.end; place++)
        share->samples[share->count++] =
            (ptk_sample){sample_at(&narrowed, recipe, earlier + place), ptk_mix(step_key, (uint64_t)place)};
    /* The first hand always gets the dearest sample, and would look like a slow node if it stayed with one rank. */
    t.own = (int)((t.own + turn.earlier + 1) % t.ranks);
    return keep_own_samples(&narrowed, false, t, share);
}

ptk_status ptk_share_validation(const ptk_trainable *model, const ptk_crew *crew, int64_t count, ptk_share *share)
{
    const team t = find_team(crew, count);
    PTK_TRY(PTK_RESERVE(share->samples, share->capacity, t.end - t.begin));
    share->count = 0;
    for (int64_t place = t.begin; place < t.end; place++)
        share->samples[share->count++] = (ptk_sample){.index = place};
    return keep_own_samples(model, true, t, share);
}

/* A stable counting sort. */
static ptk_status sort_by_owner(ptk_share *share, const int *owners, int passes, int64_t *lengths)
{
    ptk_sample *sorted;
    PTK_TRY(PTK_ALLOCATE(sorted, share->count));
    int64_t *next = memset(lengths, 0, (size_t)passes * sizeof *lengths);
    for (int64_t i = 0; i < share->count; i++)
        if (owners[i] + 1 < passes)
            next[owners[i] + 1]++;
    for (int pass = 1; pass < passes; pass++)
        next[pass] += next[pass - 1];
    for (int64_t i = 0; i < share->count; i++)
        sorted[next[owners[i]]++] = share->samples[i];
    for (int pass = passes - 1; pass > 0; pass--)
        lengths[pass] = next[pass] - next[pass - 1];
    free(share->samples);
    *share = (ptk_share){sorted, share->count, (size_t)share->count};
    return PTK_OK;
}

ptk_status ptk_share_into_passes(const ptk_trainable *model, ptk_share *share, int passes, int64_t *lengths)
{
    int *owners;
    ptk_status status = deal_share(model, false, share, passes, &owners);
    if (status == PTK_OK)
        status = sort_by_owner(share, owners, passes, lengths);
    free(owners);
    return status;
}
