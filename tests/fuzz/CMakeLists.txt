set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# An object library, so that its hash is linked in place of the real one.
add_library(ptk_fuzz_targets OBJECT archive_target.c blind_hash.c digis_target.c jets_target.c log_target.c
  result_target.c targets.c upstream_targets.c workflow_target.c)
target_link_libraries(ptk_fuzz_targets PUBLIC ptk_calorimeter ptk_comparison ptk_jedinet ptk_library ptk_mlpf
  ptk_mlperf ptk_scaling ptk_test_dataset ptk_test_files ptk_test_workflows)

add_executable(write_fuzz_seeds parquet_seeds.c upstream_seeds.c write_fuzz_seeds.c)
target_link_libraries(write_fuzz_seeds PRIVATE ptk_fuzz_targets ptk_test_baseline ptk_test_checkpoints ptk_test_jedinet
  ptk_test_archives ptk_test_parquet)
add_test(NAME fuzz/seeds COMMAND write_fuzz_seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)

# Every build compiles the entry points, but only that of ci/fuzz links them.
add_custom_target(fuzzers DEPENDS write_fuzz_seeds)
foreach(reader archive array_record digis jets json log parquet parquet_events pickle predictions result safetensors
    tf_example tfds tfrecord torch workflow)
  add_library(fuzz_${reader}_entry OBJECT entry.c)
  target_compile_definitions(fuzz_${reader}_entry PRIVATE FUZZ_TARGET=fuzz_${reader})
  target_link_libraries(fuzz_${reader}_entry PRIVATE ptk_io)
  if(PTK_SANITIZE MATCHES "fuzzer-no-link")
    add_executable(fuzz_${reader})
    target_link_libraries(fuzz_${reader} PRIVATE fuzz_${reader}_entry ptk_fuzz_targets)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${reader})
  endif()
endforeach()
