# POWER9 and later. -DPTK_PRESET=cuda-volta adds that GPU.
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/cross.cmake)
ptk_build_for(ppc64le powerpc64le-linux-gnu ppc64el)
