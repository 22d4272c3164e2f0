# The device kernels under Oclgrind. They are slow, so only ci/oclgrind builds and runs them.
find_program(PTK_OCLGRIND oclgrind)
ptk_find_library(OpenCL CL/cl.h ocl-icd-opencl-dev)
if(NOT (PTK_TARGET STREQUAL "cpu" AND PTK_OCLGRIND AND TARGET ptk::OpenCL) OR PTK_SANITIZE)
  return()
endif()

# ci/lint reads the same options. Their paths start at the top of the checkout.
file(STRINGS options.txt options)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS options.txt)
list(JOIN options " " options)
add_library(ptk_opencl STATIC EXCLUDE_FROM_ALL backend.c device.c oclgrind.c)
target_link_libraries(ptk_opencl PUBLIC ptk_simt ptk_conformance ptk::OpenCL)
target_compile_definitions(ptk_opencl PRIVATE "OPENCL_OPTIONS=\"${options}\"")

add_custom_target(opencl_tests)
foreach(name faults selection small_cases)
  add_executable(test_opencl_${name} EXCLUDE_FROM_ALL ${name}_test.c)
  target_link_libraries(test_opencl_${name} PRIVATE ptk_opencl)
  set_target_properties(test_opencl_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(opencl_tests test_opencl_${name})
endforeach()

# add_oclgrind_test(<name> <program> <configurations> <option>...). ctest leaves it out unless -C names one of those.
function(add_oclgrind_test name program configurations)
  add_test(NAME opencl/${name} CONFIGURATIONS ${configurations} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${PTK_OCLGRIND} --data-races --uniform-writes --check-api --num-threads 1 --local-mem-size 65536
      ${ARGN} --log ${CMAKE_CURRENT_BINARY_DIR}/${name}.log $<TARGET_FILE:test_opencl_${program}>)
  set_tests_properties(opencl/${name} PROPERTIES LABELS oclgrind)
endfunction()

# Oclgrind lacks the intrinsics that inlining leaves, and it follows unwritten values only in code that is not optimised.
set(quick --build-options -fno-inline)
set(thorough --build-options -cl-opt-disable --uninitialized)
add_oclgrind_test(faults faults "oclgrind;oclgrind-full" ${quick})
add_oclgrind_test(selection selection oclgrind ${quick})
add_oclgrind_test(uninitialised selection oclgrind-full ${thorough})
foreach(set group item)
  add_oclgrind_test(${set}_kernels small_cases oclgrind-full ${quick})
  set_tests_properties(opencl/${set}_kernels PROPERTIES ENVIRONMENT PTK_GPU_KERNELS=${set})
endforeach()
