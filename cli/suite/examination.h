/* Checks and times one pass of an operator, on the data that a model gave it. */
#pragma once

#include "cli/suite/roofs.h"

typedef struct examiner {
    ptk_queue *queue;
    ptk_queue *reference; /* on the host */
    roofs roofs;
    ptk_dtype type;
    double seconds;
} examiner;

/* Release it also if this fails. */
ptk_status start_examiner(examiner *e, ptk_device *device, ptk_dtype type, double scale, double seconds);
void release_examiner(examiner *e);
/* Adds the figures to *row, or fails if the result is wrong. The call's buffers are as `from` leaves them. */
ptk_status examine(const examiner *e, const ptk_op *op, const ptk_call *call, bool backward, ptk_queue *from,
                   json_t **row);
