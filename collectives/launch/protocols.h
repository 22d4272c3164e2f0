/* The launchers that ptk_launcher_open chooses from, besides MPI. Each may be open several times at once. */
#pragma once

#include "collectives/launch/launcher.h"

ptk_status ptk_embedded_open(const ptk_comm_options *options, ptk_launcher **out);
/* A job of one rank. */
ptk_status ptk_alone_open(ptk_launcher **out);
ptk_status ptk_pmi1_open(double seconds, ptk_launcher **out);

/* These exist only with PTK_HAS_PMIX. */
ptk_status ptk_pmix_load(void);
ptk_status ptk_pmix_open(double seconds, ptk_launcher **out);
bool ptk_pmix_is_connected(void);
