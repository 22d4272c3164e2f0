# usage: cmake -DPRESET=<name> -P ci/device_compiler.cmake
# Prints the device compiler that configuring the preset would choose, or fails. It leaves probes in the current folder.
cmake_minimum_required(VERSION 3.21)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH PROJECT_SOURCE_DIR)
include(${PROJECT_SOURCE_DIR}/toolchains/${PRESET}.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/accelerator.cmake)
include(${PROJECT_SOURCE_DIR}/backends/${PTK_TARGET}/compiler.cmake)
execute_process(COMMAND ${CMAKE_COMMAND} -E echo ${PTK_DEVICE_COMPILER})
