set(images $<TARGET_NAME_IF_EXISTS:ptk_shared_images>)
add_library(ptk_test_gpu STATIC gpu.c)
target_link_libraries(ptk_test_gpu PUBLIC ${images} ptk_conformance ptk_gpu)
target_compile_definitions(ptk_test_gpu PRIVATE PTK_PRESET="${PTK_PRESET}")
if(PTK_TARGET STREQUAL openmp)
  set(default_set tiled)
  set(other_sets item)
else()
  set(default_set group)
  set(other_sets item large)
  target_compile_definitions(ptk_test_gpu PRIVATE PTK_HAS_SIMT)
  ptk_add_test(tiles USES ptk_test_gpu LABELS gpu)
endif()

# The program's own objects, but with the tests' copy of the images, to keep a bundle small.
add_executable(bundled_partikern EXCLUDE_FROM_ALL)
target_link_libraries(bundled_partikern PRIVATE ${images} ptk_cli ptk_backends)
set_target_properties(bundled_partikern PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

ptk_add_test(commands USES ptk_test_gpu ptk_test_program LABELS gpu)
ptk_add_test(conformance USES ptk_test_gpu LABELS gpu ARGUMENTS ${default_set})
ptk_add_test(hal USES ptk_test_gpu ptk_hal_fixture LABELS gpu)
ptk_add_test(models USES ptk_test_gpu ptk_test_model LABELS gpu)

# With no argument the program takes all sets in turn.
foreach(set ${other_sets})
  add_test(NAME gpu/conformance:${set} COMMAND test_gpu_conformance ${set})
  set_tests_properties(gpu/conformance:${set} PROPERTIES LABELS gpu ENVIRONMENT "${PTK_TEST_ENVIRONMENT}")
endforeach()

if(PTK_TARGET STREQUAL level_zero AND PTK_TEST_ENVIRONMENT)
  add_test(NAME gpu/conformance:xmx COMMAND test_gpu_conformance group "*16*")
  set_tests_properties(gpu/conformance:xmx PROPERTIES LABELS gpu
    ENVIRONMENT "${PTK_TEST_ENVIRONMENT};PTK_EMULATOR_DEVICE=pvc;PTK_TEST_BRIEF=1")
endif()

add_test(NAME cli/real_events:gpu COMMAND test_cli_real_events)
set_tests_properties(cli/real_events:gpu PROPERTIES LABELS gpu ENVIRONMENT "${PTK_TEST_ENVIRONMENT};PTK_TEST_DEVICE=gpu")

ptk_add_test(collectives SOURCES collective_faults.c device_rank.c
  USES ${images} ptk_checks ptk_backends LABELS gpu)
# A bundle takes only the first of these. The real NCCL needs a GPU for each rank, and the faults need the emulator.
set(variants ucx)
if(PTK_TARGET MATCHES "cuda|hip")
  list(APPEND variants nccl)
  if(PTK_TEST_ENVIRONMENT)
    list(APPEND variants faults)
  endif()
endif()
if(TARGET ptk::ucx_headers)
  foreach(variant ${variants})
    add_test(NAME gpu/collectives:${variant} COMMAND test_gpu_collectives ${variant})
    set_tests_properties(gpu/collectives:${variant} PROPERTIES LABELS gpu ENVIRONMENT "${PTK_TEST_ENVIRONMENT}")
  endforeach()
endif()

if(TARGET ptk::ucx_headers)
  ptk_add_test(shared_training USES ${images} ptk_shared_run ptk_checks LABELS gpu)
endif()
if(TARGET ptk::ucx_headers AND nccl IN_LIST variants)
  add_test(NAME gpu/shared_training:nccl COMMAND test_gpu_shared_training nccl)
  set_tests_properties(gpu/shared_training:nccl PROPERTIES LABELS gpu ENVIRONMENT "${PTK_TEST_ENVIRONMENT}")
endif()
