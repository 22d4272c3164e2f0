add_subdirectory(checks)
add_subdirectory(ranks)
add_subdirectory(serial)

string(COMPARE NOTEQUAL "${PTK_SANITIZE}" "" is_sanitized)
add_library(ptk_test_launch STATIC launch.c)
target_link_libraries(ptk_test_launch PUBLIC ptk_checks)
target_compile_definitions(ptk_test_launch
  PUBLIC PTK_TEST_IS_SANITIZED=$<BOOL:${is_sanitized}>
  PRIVATE PTK_RANK_PROGRAM="$<TARGET_FILE:collectives_rank>")
add_dependencies(ptk_test_launch collectives_rank)

foreach(name faults huge mpi shm_folder start ucx)
  ptk_add_test(${name} USES ptk_test_launch)
endforeach()
ptk_add_test(serial USES ptk_ranks ptk_serial ptk_ops)
ptk_add_test(threads USES ptk_test_launch LABELS threads)
