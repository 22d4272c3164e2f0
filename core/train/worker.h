/* A rank that trains for a master. Within its team it steps as any rank of a run does. */
#pragma once

#include "train/star.h"

/* Works until the master sends it home. It fails only where the master could not be told. `stop` may be NULL. */
ptk_status ptk_work_for_master(ptk_star *star, const atomic_int *stop);
