/* The options on how ranks share a step, and the account of where its time went. */
#pragma once

#include "cli/options.h"
#include "train/pace.h"
#include "train/recipe.h"

extern const option sharing_options[];
/* Those for a master and workers, and then the above. */
extern const option role_options[];

void tell_roles(const ptk_roles *roles, int ranks);
void tell_pace(const ptk_pace_summary *pace, int ranks);
/* The flags that are in effect, since a resumed run remembers them. */
void tell_sharing(const ptk_sharing *sharing, int ranks);
