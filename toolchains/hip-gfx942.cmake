# MI300A, MI300X and MI325X. It needs ROCm's Clang, or any from 17 on.
set(PTK_PRESET hip-gfx942)
set(PTK_TARGET hip CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/../arch/gfx942.cmake)
