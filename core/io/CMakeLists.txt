ptk_add_layer(io
  SOURCES
    array_record.c buffer.c codec.c crc32.c file.c folder.c highway_hash.c input.c json.c protobuf.c riegeli.c
    safetensors_format.c safetensors_read.c safetensors_write.c settings.c tensor_list.c
    tf_example.c tfds_folder.c tfds_info.c tfds_split.c
    hdf5.c record_index.c shards.c tfrecord.c window_order.c
    onnx.c protobuf_write.c tensorboard.c yaml.c
    digraph.c dot.c graphml.c libarchive.c memory_limit.c stream.c tar.c
  USES ptk_base ptk::jansson)
target_link_libraries(ptk_io PRIVATE ptk::zstd)
foreach(codec snappy brotli zlib)
  target_link_libraries(ptk_io PRIVATE $<TARGET_NAME_IF_EXISTS:ptk::${codec}_headers>)
endforeach()
add_subdirectory(parquet)
add_subdirectory(torch)
