ptk_add_layer(io
  SOURCES file.c highway_hash.c input.c json.c safetensors_format.c safetensors_read.c safetensors_write.c
  USES ptk_base ptk::jansson)
target_link_libraries(ptk_io PRIVATE ptk::zstd)
