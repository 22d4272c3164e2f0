# The host's own cores as an OpenMP device, which tests that backend without a GPU. It needs Clang 19 or later.
set(PTK_PRESET openmp-host)
set(PTK_TARGET openmp CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/../arch/openmp-host.cmake)
