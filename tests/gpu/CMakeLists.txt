add_library(ptk_test_gpu STATIC gpu.c)
target_link_libraries(ptk_test_gpu PUBLIC ptk_conformance ptk_backends)
target_compile_definitions(ptk_test_gpu PRIVATE PTK_PRESET="${PTK_PRESET}")

ptk_add_test(commands USES ptk_test_gpu ptk_test_program LABELS gpu)
ptk_add_test(conformance USES ptk_test_gpu LABELS gpu)
ptk_add_test(hal USES ptk_test_gpu ptk_hal_fixture LABELS gpu)
ptk_add_test(models USES ptk_test_gpu ptk_test_model LABELS gpu)
ptk_add_test(tiles USES ptk_test_gpu LABELS gpu)
