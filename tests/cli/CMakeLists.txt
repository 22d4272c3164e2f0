add_library(ptk_test_program STATIC agreement.c particles.c program.c workspace.c)
target_link_libraries(ptk_test_program PUBLIC ptk_mlpf ptk_small_events ptk_test_runs)
target_compile_definitions(ptk_test_program PRIVATE PTK_PROGRAM="$<TARGET_FILE:partikern>")
target_include_directories(ptk_test_program PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
add_dependencies(ptk_test_program partikern)

foreach(name bad_input commands formats hyperparameters interruption many_shards outputs predictions real_events
    score)
  ptk_add_test(${name} USES ptk_test_program)
endforeach()

add_library(ptk_test_tasks STATIC tasks.c)
target_link_libraries(ptk_test_tasks PUBLIC ptk_test_program)
foreach(name bench_collectives bench_scaling datasets dropout fit jedinet job recipes shared_infer shared_train)
  ptk_add_test(${name} USES ptk_test_tasks ptk_placement)
endforeach()

ptk_add_test(evaluate USES ptk_test_tasks ptk_test_baseline ptk_placement)
ptk_add_test(parquet_data USES ptk_test_tasks ptk_test_parquet ptk_placement)
ptk_add_test(validation_jets USES ptk_test_tasks ptk_test_queue ptk_placement)
ptk_add_test(mlperf USES ptk_test_tasks ptk_mlperf ptk_placement)
ptk_add_test(suite USES ptk_test_tasks ptk_placement)
ptk_add_test(compare USES ptk_test_program)
ptk_add_test(simulate USES ptk_test_program ptk_scaling)
ptk_add_test(placement USES ptk_placement ptk_test_files)
ptk_add_test(figures SOURCES ${PROJECT_SOURCE_DIR}/cli/bench/figures.c ${PROJECT_SOURCE_DIR}/cli/output.c
  USES ptk_mlpf ptk_placement)
target_include_directories(test_cli_figures PRIVATE ${PROJECT_SOURCE_DIR})
set(parts bench/figures.c suite/energy.c suite/examination.c suite/replica.c suite/roofs.c suite/timing.c)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/cli/)
ptk_add_test(suite_parts SOURCES ${parts} USES ptk_mlpf ptk_backends ptk_placement ptk_test_files)
target_include_directories(test_cli_suite_parts PRIVATE ${PROJECT_SOURCE_DIR})

# ci/matrix runs it, with a program that was built for another processor.
add_executable(test_cli_other_processor other_processor_test.c)
target_link_libraries(test_cli_other_processor PRIVATE ptk_support ptk_test_program)
set_target_properties(test_cli_other_processor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_executable(write_fixture_events write_fixture_events.c)
target_link_libraries(write_fixture_events PRIVATE ptk_small_events)
set_target_properties(write_fixture_events PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
