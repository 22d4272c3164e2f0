add_library(ptk_test_files STATIC test_files.c)
target_link_libraries(ptk_test_files PUBLIC ptk_io ptk_support)
target_include_directories(ptk_test_files PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

foreach(name file highway_hash json safetensors)
  ptk_add_test(${name} USES ptk_test_files)
endforeach()
