/* Toy jets of about 1 TeV, with the dataset's features. They have the classes' numbers of prongs, masses and rough
 * multiplicities, but no shower and no detector. */
#pragma once

#include "base/random.h"
#include "jedinet/batch.h"

enum { PTK_TOY_JET_SLOTS = 150 };

/* `particles` has room for all slots. */
ptk_labelled_jet ptk_draw_toy_jet(ptk_random random, float *particles);
