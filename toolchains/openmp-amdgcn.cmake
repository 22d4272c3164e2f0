# AMD GPUs through OpenMP. It needs Clang 19 or later.
set(PTK_PRESET openmp-amdgcn)
set(PTK_TARGET openmp CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/../arch/openmp-amdgcn.cmake)
