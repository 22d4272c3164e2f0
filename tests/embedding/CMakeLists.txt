add_library(ptk_embedding_fixture STATIC fixture.c)
target_link_libraries(ptk_embedding_fixture PUBLIC $<TARGET_NAME_IF_EXISTS:ptk_shared_images> ptk_mlpf_api ptk_test_model)

# A GPU's preset runs them on the GPU.
set(names mistakes resources results threads)
set(gpu_label)
if(TARGET ptk_gpu)
  if(PTK_TARGET MATCHES "cuda|hip")
    list(APPEND names streams)
  endif()
  list(APPEND PTK_TEST_ENVIRONMENT PTK_TEST_DEVICE=gpu)
  set(gpu_label gpu)
endif()
foreach(name ${names})
  ptk_add_test(${name} USES ptk_embedding_fixture LABELS ${gpu_label})
endforeach()
set_property(TEST embedding/threads APPEND PROPERTY LABELS threads)
target_link_options(test_embedding_resources PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=pthread_create)

# A sanitizer's library would have to be linked into the examples too.
if(NOT PTK_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  find_program(PTK_CXX NAMES c++ g++ clang++)
  add_test(NAME embedding/examples COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DCXX=${PTK_CXX}
    -DLIBRARY=$<TARGET_FILE:ptk_shared> -DIN_C=$<TARGET_FILE:reconstruct> -DFIT=$<TARGET_FILE:fit_pulse>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/examples_test.cmake)
  set_tests_properties(embedding/examples PROPERTIES SKIP_REGULAR_EXPRESSION "no C\\+\\+ compiler")
endif()
