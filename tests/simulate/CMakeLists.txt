add_library(ptk_test_workflows STATIC workflows.c)
target_link_libraries(ptk_test_workflows PUBLIC ptk_simulate ptk_test_files)
target_include_directories(ptk_test_workflows PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

foreach(name closed_forms control_flow readers real_workflows)
  ptk_add_test(${name} USES ptk_test_workflows)
endforeach()
ptk_add_test(scaling USES ptk_scaling ptk_library ptk_test_files)
