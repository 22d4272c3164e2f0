cmake_minimum_required(VERSION 3.21)
project(partikern VERSION 0.1.0 LANGUAGES C)

set(PTK_TARGET cpu CACHE STRING "The accelerator to build for; the CPU backend is always built")
set(PTK_SANITIZE "" CACHE STRING "Argument of -fsanitize, such as address,undefined")
option(PTK_TESTS "Build the tests where cmocka is found" ON)
option(PTK_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

include(cmake/accelerator.cmake)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(core)
add_subdirectory(backends)
add_subdirectory(workloads)
add_subdirectory(cli)

if(PTK_TESTS AND TARGET ptk::cmocka)
  enable_testing()
  add_subdirectory(tests)
elseif(PTK_TESTS)
  message(STATUS "cmocka was not found, so the tests are left out (Debian: libcmocka-dev)")
endif()
