/* HIP's spelling of what api.c defines. */
#pragma once

#include <hip/hip_runtime_api.h>

#define EITHER(cuda, hip) hip

/* Newer headers rename this, but the runtime keeps the first version. */
#ifdef hipGetDeviceProperties
#undef hipGetDeviceProperties
__typeof__(hipGetDevicePropertiesR0600) hipGetDeviceProperties;
#endif
