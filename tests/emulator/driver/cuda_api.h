/* CUDA's spelling of what api.c defines. */
#pragma once

#include <cuda.h>

#define EITHER(cuda, hip) cuda

/* Newer headers rename this, but the driver keeps the first version. */
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
__typeof__(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif
