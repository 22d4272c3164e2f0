# NVIDIA Hopper, with Ampere's instructions.
set(PTK_ARCHITECTURES sm_90 CACHE STRING "What the device images are built for")
include(${CMAKE_CURRENT_LIST_DIR}/sm_80.cmake)
