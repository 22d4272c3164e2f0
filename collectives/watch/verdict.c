#include "collectives/watch/verdict.h"

#include <stdio.h>
#include <string.h>

enum { MAX_NAMED = 4, NAMES_SIZE = 384, CALL_SIZE = 160 };

typedef bool (*accusation)(const ptk_roll *roll, int rank, const void *detail);

/* Such as "rank 3 (on node7) and rank 5 (on node8)". Gives how many are accused. */
static int name_ranks(const ptk_roll *roll, accusation applies, const void *detail, char names[NAMES_SIZE])
{
    int count = 0;
    *names = 0;
    for (int rank = 0; rank < roll->size; rank++)
        if (applies(roll, rank, detail) && count++ < MAX_NAMED)
            snprintf(names + strlen(names), NAMES_SIZE - strlen(names), "%srank %d (on %s)", *names ? " and " : "",
                     rank, roll->hosts + (size_t)rank * roll->host_stride);
    if (count > MAX_NAMED)
        snprintf(names + strlen(names), NAMES_SIZE - strlen(names), " and %d more", count - MAX_NAMED);
    return count;
}

static bool has_signature(const ptk_roll *roll, int rank, const void *signature)
{
    const ptk_answer *answer = &roll->answers[rank];
    return answer->whereabouts == PTK_PRESENT && ptk_signatures_agree(&answer->signature, signature);
}

/* Boyer and Moore's vote: the signature of more than half of those present, or if there is none any of theirs. */
static const ptk_signature *elect(const ptk_roll *roll)
{
    const ptk_signature *leader = NULL;
    for (int rank = 0, lead = 0; rank < roll->size; rank++) {
        if (roll->answers[rank].whereabouts != PTK_PRESENT)
            continue;
        leader = lead == 0 ? &roll->answers[rank].signature : leader;
        lead += has_signature(roll, rank, leader) ? 1 : -1;
    }
    return leader;
}

bool ptk_find_disagreement(const ptk_roll *roll, bool is_last_chance, char cause[PTK_CAUSE_SIZE])
{
    const ptk_signature *usual = elect(roll), *odd = NULL;
    int asked = 0, present = 0, agreeing = 0;
    for (int rank = 0; usual && rank < roll->size; rank++) {
        const ptk_answer *answer = &roll->answers[rank];
        asked += answer->whereabouts != PTK_NOT_ASKED;
        present += answer->whereabouts == PTK_PRESENT;
        agreeing += has_signature(roll, rank, usual);
        if (!odd && answer->whereabouts == PTK_PRESENT && !has_signature(roll, rank, usual))
            odd = &answer->signature;
    }
    if (!odd || !(is_last_chance || present == asked || 2 * agreeing > asked))
        return false;
    char odd_ranks[NAMES_SIZE], usual_ranks[NAMES_SIZE], odd_call[CALL_SIZE], usual_call[CALL_SIZE];
    name_ranks(roll, has_signature, odd, odd_ranks);
    if (2 * agreeing > present)
        snprintf(usual_ranks, sizeof usual_ranks, "%d others", agreeing);
    else
        name_ranks(roll, has_signature, usual, usual_ranks);
    ptk_signature_describe(odd, usual, odd_call, sizeof odd_call);
    ptk_signature_describe(usual, odd, usual_call, sizeof usual_call);
    snprintf(cause, PTK_CAUSE_SIZE, "the ranks disagree: %.200s called %s, but %.200s called %s", odd_ranks, odd_call,
             usual_ranks, usual_call);
    return true;
}

static bool is_silent(const ptk_roll *roll, int rank, const void *unused)
{
    (void)unused;
    return roll->answers[rank].whereabouts == PTK_SILENT;
}

/* A rank for which nobody waits may simply have finished. */
static bool is_silent_and_awaited(const ptk_roll *roll, int rank, const void *unused)
{
    for (int other = 0; is_silent(roll, rank, unused) && other < roll->size; other++)
        if (roll->answers[other].whereabouts > PTK_SILENT && roll->answers[other].awaited == rank)
            return true;
    return false;
}

static bool is_absent(const ptk_roll *roll, int rank, const void *is_waiting)
{
    const ptk_answer *answer = &roll->answers[rank];
    return answer->whereabouts == PTK_ABSENT && (answer->awaited != PTK_NOBODY) == *(const bool *)is_waiting;
}

static bool is_awaited_by_caller(const ptk_roll *roll, int rank, const void *unused)
{
    (void)unused;
    return roll->answers[roll->caller].awaited == rank;
}

static void blame_silence(const ptk_roll *roll, const char *names, const char *breakage, char cause[PTK_CAUSE_SIZE])
{
    char others[96] = "", awaited[NAMES_SIZE];
    const bool has_named_all = !name_ranks(roll, is_silent_and_awaited, NULL, awaited);
    for (int rank = 0; rank < roll->size && !has_named_all; rank++)
        if (is_silent(roll, rank, NULL) && !is_silent_and_awaited(roll, rank, NULL))
            snprintf(others + strlen(others), sizeof others - strlen(others), "%s %d",
                     *others ? "," : ". Also silent, perhaps having finished:", rank);
    snprintf(cause, PTK_CAUSE_SIZE,
             "no answer from %.280s, which has died, ended or been stopped, or is cut off%s%s%.300s", names, others,
             *breakage ? ". " : "", breakage);
}

static const char *name_other_call(const ptk_roll *roll)
{
    int rank = 0;
    while (!is_absent(roll, rank, &(bool){true}))
        rank++;
    return ptk_signature_name(&roll->answers[rank].signature);
}

/* A rank that waits is held up by another, so the blame goes to those that do not. */
void ptk_find_culprits(const ptk_roll *roll, double timeout, const char *breakage, char cause[PTK_CAUSE_SIZE])
{
    char names[NAMES_SIZE];
    if (name_ranks(roll, is_silent_and_awaited, NULL, names) || name_ranks(roll, is_silent, NULL, names))
        blame_silence(roll, names, breakage, cause);
    else if (*breakage && name_ranks(roll, is_awaited_by_caller, NULL, names))
        snprintf(cause, PTK_CAUSE_SIZE, "a transfer with %s broke. %.300s", names, breakage);
    else if (*breakage)
        snprintf(cause, PTK_CAUSE_SIZE, "all ranks are alive, but on rank %d: %.500s", roll->caller, breakage);
    else if (name_ranks(roll, is_absent, &(bool){false}, names))
        snprintf(cause, PTK_CAUSE_SIZE,
                 "no matching call within %g s from %s, which is alive. If it is only slow, raise PTK_TIMEOUT", timeout,
                 names);
    else if (name_ranks(roll, is_absent, &(bool){true}, names))
        snprintf(cause, PTK_CAUSE_SIZE,
                 "no matching call within %g s from %s, which waits in a different call (%s), while rank %d waits in "
                 "its %s. "
                 "Check the order of the calls, their communicators and their tags",
                 timeout, names, name_other_call(roll), roll->caller,
                 ptk_signature_name(&roll->answers[roll->caller].signature));
    else
        snprintf(cause, PTK_CAUSE_SIZE,
                 "all ranks have made the call, but it has not moved for %g s%s%s. Check the network, or raise "
                 "PTK_TIMEOUT",
                 timeout, name_ranks(roll, is_awaited_by_caller, NULL, names) ? ", waiting for " : "", names);
}
