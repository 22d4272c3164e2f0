# V100 and T4. It needs nvcc from CUDA 12.9 or older.
set(PTK_PRESET cuda-volta)
set(PTK_TARGET cuda CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/../arch/sm_70.cmake)
