#include "collectives/watch/post.h"

#include "base/clock.h"

#include <stdlib.h>

typedef struct ptk_letter {
    struct ptk_letter *next;
    ptk_transfer transfer;
    ptk_note note;
} letter;

static void start(ptk_post *post, ptk_transfer *transfer, int peer, ptk_note *note, size_t bytes, bool is_send)
{
    *transfer = (ptk_transfer){.group = post->job,
                               .data = note,
                               .bytes = bytes,
                               .peer = peer,
                               .channel = PTK_CHANNEL_CONTROL,
                               .is_send = is_send};
    post->transport->calls->start(post->transport, transfer);
}

static bool has_ended(const ptk_post *post, ptk_transfer *transfer)
{
    if (transfer->outcome == PTK_PENDING)
        post->transport->calls->test(post->transport, transfer);
    return transfer->outcome != PTK_PENDING;
}

static void forget_sent(ptk_post *post)
{
    for (letter **place = &post->unsent, *l; (l = *place);) {
        if (has_ended(post, &l->transfer)) {
            *place = l->next;
            free(l);
        } else {
            place = &l->next;
        }
    }
}

void ptk_post_send(ptk_post *post, int rank, const ptk_note *note)
{
    letter *l = malloc(sizeof *l);
    if (!l)
        return;
    *l = (letter){.next = post->unsent, .note = *note};
    l->note.sender = post->job->rank;
    post->unsent = l;
    start(post, &l->transfer, rank, &l->note, note->kind == PTK_ALARM ? sizeof *note : offsetof(ptk_note, cause), true);
}

bool ptk_post_receive(ptk_post *post, ptk_note *note)
{
    if (!post->is_listening)
        start(post, &post->receive, PTK_ANY_RANK, &post->arriving, sizeof post->arriving, false);
    post->is_listening = !has_ended(post, &post->receive);
    if (post->receive.outcome != PTK_DELIVERED) {
        forget_sent(post);
        return false;
    }
    *note = post->arriving;
    return true;
}

bool ptk_post_settle(ptk_post *post, double seconds)
{
    const ptk_transport_calls *calls = post->transport->calls;
    if (post->is_listening && !has_ended(post, &post->receive))
        ptk_withdraw(post->transport, &post->receive);
    for (const double deadline = ptk_seconds() + seconds;; nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL)) {
        if (calls->progress)
            calls->progress(post->transport);
        forget_sent(post);
        post->is_listening = post->is_listening && !has_ended(post, &post->receive);
        if (!post->is_listening && !post->unsent)
            return true;
        if (ptk_seconds() > deadline)
            return false;
    }
}

void ptk_post_release(ptk_post *post)
{
    for (letter *l; (l = post->unsent); free(l))
        post->unsent = l->next;
}
