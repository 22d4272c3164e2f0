add_library(ptk_test_calorimeter STATIC fixture.c reference_ecal.c reference_hcal.c reference_solver.c)
target_link_libraries(ptk_test_calorimeter PUBLIC $<TARGET_NAME_IF_EXISTS:ptk_shared_images> ptk_calorimeter ptk_test_files)

foreach(name mistakes reference toy)
  ptk_add_test(${name} USES ptk_test_calorimeter)
endforeach()

# A GPU's preset runs it on the GPU.
set(labels threads)
if(TARGET ptk_gpu)
  list(APPEND PTK_TEST_ENVIRONMENT PTK_TEST_DEVICE=gpu)
  list(APPEND labels gpu)
endif()
ptk_add_test(fits USES ptk_test_calorimeter LABELS ${labels})

add_executable(write_calorimeter_cases write_cases.c)
target_link_libraries(write_calorimeter_cases PRIVATE ptk_test_calorimeter)
set_target_properties(write_calorimeter_cases PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
