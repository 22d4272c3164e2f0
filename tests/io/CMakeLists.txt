set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(PTK_PEER_PYTHON "" CACHE FILEPATH "A Python with array-record, numpy and safetensors, to check our files against")

add_library(ptk_test_files STATIC test_files.c)
target_link_libraries(ptk_test_files PUBLIC ptk_io ptk_support)
target_include_directories(ptk_test_files PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_library(ptk_test_writers STATIC array_record_writer.c test_buffer.c test_compress.c tfrecord_writer.c)
target_link_libraries(ptk_test_writers PUBLIC ptk_io PRIVATE ptk::zstd)
foreach(codec snappy brotli zlib)
  if(TARGET ptk::${codec}_headers)
    string(REPLACE brotlidec brotlienc encoder ${PTK_${codec}_LIBRARY})
    target_link_libraries(ptk_test_writers PRIVATE ptk::${codec}_headers ${encoder})
  endif()
endforeach()
target_include_directories(ptk_test_writers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

foreach(name array_record codec file highway_hash json memory_limit protobuf record_index safetensors settings stream
    tf_example tfds_folder tfrecord)
  ptk_add_test(${name} USES ptk_test_files ptk_test_writers)
endforeach()
ptk_add_test(parquet_writer USES ptk_test_files)
ptk_add_test(folder USES ptk_mlperf ptk_mlpf ptk_test_files)
target_link_options(test_io_folder PRIVATE LINKER:--wrap=readdir64)

add_executable(copy_safetensors copy_safetensors.c)
target_link_libraries(copy_safetensors PRIVATE ptk_io)
if(PTK_PEER_PYTHON)
  add_test(NAME io/python_safetensors
    COMMAND ${PTK_PEER_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_safetensors.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
