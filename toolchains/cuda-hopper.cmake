# H100, H200 and GH200. It needs nvcc from CUDA 12 or later.
set(PTK_PRESET cuda-hopper)
set(PTK_TARGET cuda CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/../arch/sm_90.cmake)
