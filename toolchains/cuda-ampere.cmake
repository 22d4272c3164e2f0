# A100, A30, A40, L4 and L40. It needs nvcc from CUDA 12 or later.
set(PTK_PRESET cuda-ampere)
set(PTK_TARGET cuda CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/../arch/sm_80.cmake)
