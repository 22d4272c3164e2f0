add_library(ptk_test_gpu STATIC gpu.c)
target_link_libraries(ptk_test_gpu PUBLIC ptk_shared_images ptk_conformance ptk_gpu)
target_compile_definitions(ptk_test_gpu PRIVATE PTK_PRESET="${PTK_PRESET}")

ptk_add_test(commands USES ptk_test_gpu ptk_test_program LABELS gpu)
ptk_add_test(conformance USES ptk_test_gpu LABELS gpu ARGUMENTS group)
ptk_add_test(hal USES ptk_test_gpu ptk_hal_fixture LABELS gpu)
ptk_add_test(models USES ptk_test_gpu ptk_test_model LABELS gpu)
ptk_add_test(tiles USES ptk_test_gpu LABELS gpu)

# With no argument the program takes all three sets in turn.
foreach(set item large)
  add_test(NAME gpu/conformance:${set} COMMAND test_gpu_conformance ${set})
  set_tests_properties(gpu/conformance:${set} PROPERTIES LABELS gpu ENVIRONMENT "${PTK_TEST_ENVIRONMENT}")
endforeach()

add_test(NAME cli/real_events:gpu COMMAND test_cli_real_events)
set_tests_properties(cli/real_events:gpu PROPERTIES LABELS gpu ENVIRONMENT "${PTK_TEST_ENVIRONMENT};PTK_TEST_DEVICE=gpu")
