/* The notes that ranks send each other about an operation that has stalled, beside the operations' own messages. */
#pragma once

#include "collectives/provider.h"
#include "collectives/watch/verdict.h"

typedef enum ptk_note_kind { PTK_ROLL_CALL, PTK_LAST_ROLL_CALL, PTK_ANSWER, PTK_ALARM, PTK_ALARM_HEARD } ptk_note_kind;

typedef struct ptk_note {
    ptk_answer answer;
    uint64_t sequence; /* of the collective in question, or 0 for a message */
    uint32_t context;
    uint32_t serial; /* of the roll call, which its answers repeat */
    ptk_note_kind kind;
    int sender, origin;         /* an alarm may be passed on */
    char cause[PTK_CAUSE_SIZE]; /* only an alarm has it */
} ptk_note;

/* Start it zeroed, with the first two set. */
typedef struct ptk_post {
    ptk_transport *transport;
    const ptk_group *job;
    struct ptk_letter *unsent;
    ptk_transfer receive;
    ptk_note arriving;
    bool is_listening;
} ptk_post;

/* A note that cannot be sent is lost, like one to a dead rank. */
void ptk_post_send(ptk_post *post, int rank, const ptk_note *note);
/* False if none has come. */
bool ptk_post_receive(ptk_post *post, ptk_note *note);
/* Waits for `seconds` at most. True if the transport then holds nothing of it. */
bool ptk_post_settle(ptk_post *post, double seconds);
/* Once the transport is closed. */
void ptk_post_release(ptk_post *post);
