add_library(ptk_test_jedinet STATIC random_case.c reference.c)
target_link_libraries(ptk_test_jedinet PUBLIC $<TARGET_NAME_IF_EXISTS:ptk_shared_images> ptk_jedinet ptk_library
  ptk_test_files)
target_include_directories(ptk_test_jedinet PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

ptk_add_test(roc USES ptk_test_jedinet)
ptk_add_test(toy USES ptk_test_jedinet)
if(TARGET ptk::ucx_headers)
  ptk_add_test(rules USES ptk_test_jedinet ptk_ranks)
endif()

# The product loads libhdf5 by itself. The tests write their files with its header and library.
find_path(PTK_hdf5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial)
if(PTK_hdf5_INCLUDE_DIR AND PTK_hdf5_LIBRARY AND NOT CMAKE_CROSSCOMPILING)
  ptk_add_test(files USES ptk_test_jedinet ptk_test_program ${PTK_hdf5_LIBRARY})
  target_include_directories(test_jedinet_files SYSTEM PRIVATE ${PTK_hdf5_INCLUDE_DIR})
endif()

# A GPU's preset runs it on the GPU.
set(labels threads)
if(TARGET ptk_gpu)
  list(APPEND PTK_TEST_ENVIRONMENT PTK_TEST_DEVICE=gpu)
  list(APPEND labels gpu)
endif()
ptk_add_test(model USES ptk_test_jedinet LABELS ${labels})

add_executable(write_jedinet_case write_case.c)
target_link_libraries(write_jedinet_case PRIVATE ptk_test_jedinet)
set_target_properties(write_jedinet_case PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
