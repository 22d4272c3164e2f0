# MI210, MI250 and MI250X. It needs ROCm's Clang, or any from 17 on.
set(PTK_PRESET hip-gfx90a)
set(PTK_TARGET hip CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/../arch/gfx90a.cmake)
