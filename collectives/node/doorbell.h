/* Wakes a rank of this node that sleeps in poll(). A ring may be lost or spurious, so sleeps also have a time limit. */
#pragma once

#include "base/status.h"

#include <stdint.h>

typedef struct ptk_doorbell {
    uint64_t job;
    int descriptor; /* readable once it has been rung; -1 while closed */
} ptk_doorbell;

ptk_status ptk_doorbell_open(ptk_doorbell *own, uint64_t job, int rank);
void ptk_doorbell_close(ptk_doorbell *own);
/* Of any rank of the job, this one too. */
void ptk_doorbell_ring(const ptk_doorbell *own, int rank);
void ptk_doorbell_silence(const ptk_doorbell *own);
