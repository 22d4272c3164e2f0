# operators.h lists every operator that core/ops declares, so one that lacks a reference or cases fails to link.
function(list_operators output)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/ops/*/*.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  foreach(header ${headers})
    file(READ ${header} text)
    string(REGEX MATCHALL "extern const ptk_op ptk_op_[a-z0-9_]+" declarations "${text}")
    if(declarations)
      file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/core ${header})
      string(APPEND includes "#include \"${name}\"\n")
      list(TRANSFORM declarations REPLACE ".* ptk_op_(.*)" "X(\\1) ")
      string(APPEND entries ${declarations})
    endif()
  endforeach()
  configure_file(operators.h.in ${output} @ONLY)
endfunction()
list_operators(generated/operators.h)

# The cases need no cmocka, so that a benchmark can link them too.
set(case_sources case.c recipe.c
  attention.c binning.c channels.c concat.c convolution.c dropout.c edges.c gate.c halo.c linear.c losses.c messages.c
  mlpf.c norm.c optimiser.c permute.c pixels.c segment.c)
list(TRANSFORM case_sources PREPEND cases/)
add_library(ptk_op_cases STATIC ${case_sources})
target_link_libraries(ptk_op_cases PUBLIC ptk_ops)
target_include_directories(ptk_op_cases PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/generated)
ptk_export_headers(ptk_op_cases conformance PUBLIC)

set(reference_sources formulas.c real.c reference.c
  attention.c bins.c channels.c concat.c convolution.c dropout.c edges.c gate.c halo.c linear.c losses.c mlpf.c
  norm.c optimiser.c permute.c pixels.c reduce.c segment.c)
list(TRANSFORM reference_sources PREPEND reference/)
set(harness_sources checks.c problem.c reduce.c region.c run.c suite.c target.c)
list(TRANSFORM harness_sources PREPEND harness/)
add_library(ptk_conformance STATIC ${reference_sources} ${harness_sources})
target_link_libraries(ptk_conformance PUBLIC ptk_op_cases ptk_support)

ptk_add_test(halves USES ptk_conformance)
ptk_add_test(functions USES ptk_conformance)
target_compile_definitions(test_ops_functions PRIVATE PTK_NO_MATH_LIBRARY)
ptk_add_test(masks USES ptk_conformance)
ptk_add_test(infer USES ptk_conformance)
ptk_add_test(reference USES ptk_conformance)
ptk_add_test(native SOURCES cpu_suite.c USES ptk_conformance ptk_backends LABELS threads)

add_subdirectory(emulation)
if(TARGET ptk_backends_emulated)
  ptk_add_test(emulated SOURCES cpu_suite.c USES ptk_conformance ptk_backends_emulated)
endif()

# Each set of vector kernels on a processor of QEMU's that prefers it. The second test is a program of build/cpu.
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(models_of_aarch64 neon:neoverse-n1 sve128:max,sve128=on sve256:max,sve256=on sve512:a64fx)
  set(models_of_ppc64le vsx:power9)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  foreach(pair ${models_of_${CMAKE_SYSTEM_PROCESSOR}})
    string(REPLACE : ";" pair ${pair})
    list(GET pair 0 set)
    list(GET pair 1 model)
    add_test(NAME ops/native:${set} COMMAND test_ops_native)
    add_test(NAME cli/other_processor:${set} COMMAND ${PROJECT_SOURCE_DIR}/build/cpu/tests/bin/test_cli_other_processor
      $<TARGET_FILE:partikern> ${set} "${emulator}")
    set_tests_properties(ops/native:${set} cli/other_processor:${set} PROPERTIES LABELS qemu
      ENVIRONMENT "QEMU_CPU=${model};PTK_TEST_KERNELS=${set}")
  endforeach()
endif()
