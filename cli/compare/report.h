#pragma once

#include "cli/compare/comparison.h"
#include "io/buffer.h"

/* One HTML page. */
ptk_status render_comparison(ptk_byte_buffer *out, const comparison *c);
