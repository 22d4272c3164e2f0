/* What `simulate scaling` says of its curves. */
#pragma once

#include "cli/simulate/rows.h"

ptk_status print_scaling(const json_t *rows, const sweep_plan *sweep);
ptk_status render_scaling(ptk_byte_buffer *out, const json_t *rows, const sweep_plan *sweep);
