ptk_add_layer(checks
  SOURCES arguments.c checks.c fault.c faulty_collectives.c faulty_messages.c groups.c messages.c paths.c progress.c
    tools.c trial.c values.c
  USES ptk_library ptk_ranks ptk_serial)
target_compile_definitions(ptk_checks PUBLIC
  PTK_TEST_HAS_UCX=$<TARGET_EXISTS:ptk::ucx_headers>
  PTK_TEST_HAS_PMIX=$<TARGET_EXISTS:ptk::pmix_headers>
  PTK_TEST_HAS_ZFP=$<TARGET_EXISTS:ptk::zfp_headers>)

add_executable(collectives_rank main.c)
target_link_libraries(collectives_rank PRIVATE ptk_checks)
set_target_properties(collectives_rank PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
