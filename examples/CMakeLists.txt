# This folder also builds by itself, against an installed Partikern in CMAKE_PREFIX_PATH.
if(NOT TARGET partikern::partikern)
  cmake_minimum_required(VERSION 3.21)
  project(partikern_examples LANGUAGES C)
  find_package(partikern 0.1 REQUIRED)
endif()

foreach(name allreduce fit_pulse reconstruct)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE partikern::partikern)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
