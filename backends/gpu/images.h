/* The device code that the build put into the program. */
#pragma once

#include "backends/simt/simt.h"

/* NULL where the architecture lacks the type. */
extern const void *const ptk_embedded_images[PTK_IMAGE_COUNT];
