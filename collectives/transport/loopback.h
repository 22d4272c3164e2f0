/* The transport of a job with one rank, which can only send to itself. */
#pragma once

#include "collectives/provider.h"

ptk_status ptk_loopback_open(ptk_transport **out);
