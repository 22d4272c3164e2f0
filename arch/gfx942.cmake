# AMD CDNA 3, with CDNA 2's instructions.
set(PTK_ARCHITECTURES gfx942 CACHE STRING "What the device images are built for")
include(${CMAKE_CURRENT_LIST_DIR}/gfx90a.cmake)
