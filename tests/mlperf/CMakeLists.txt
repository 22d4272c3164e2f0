ptk_add_test(compliance USES ptk_mlperf ptk_test_files)
ptk_add_test(score USES ptk_mlperf ptk_test_files)
ptk_add_test(method USES ptk_mlperf)

add_library(ptk_test_archives STATIC archives.c)
target_link_libraries(ptk_test_archives PUBLIC ptk_io)
target_include_directories(ptk_test_archives PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
ptk_add_test(data USES ptk_mlperf ptk_test_archives ptk_test_files LABELS threads)
if(TARGET ptk::ucx_headers)
  ptk_add_test(shared_staging USES ptk_mlperf ptk_library ptk_ranks ptk_test_archives ptk_test_files LABELS threads)
  target_link_options(test_mlperf_shared_staging PRIVATE LINKER:--wrap=ptk_tar_read)
endif()

# A GPU's preset runs it on the GPU.
if(TARGET ptk_gpu)
  list(APPEND PTK_TEST_ENVIRONMENT PTK_TEST_DEVICE=gpu)
  set(labels gpu)
endif()
ptk_add_test(model USES $<TARGET_NAME_IF_EXISTS:ptk_shared_images> ptk_mlperf ptk_library ptk_test_files LABELS ${labels})
