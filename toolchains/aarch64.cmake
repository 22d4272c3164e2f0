# Grace, A64FX, Graviton and other 64-bit Arm processors. -DPTK_PRESET=cuda-hopper adds that GPU.
include(${CMAKE_CURRENT_LIST_DIR}/../cmake/cross.cmake)
ptk_build_for(aarch64 aarch64-linux-gnu arm64)
