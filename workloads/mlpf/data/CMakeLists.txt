add_library(ptk_mlpf_event STATIC detector.c event.c)
target_link_libraries(ptk_mlpf_event PUBLIC ptk_base)
target_include_directories(ptk_mlpf_event PUBLIC ${PROJECT_BINARY_DIR}/layers/mlpf)

add_subdirectory(toy)

add_library(ptk_mlpf_data STATIC dataset.c location.c lone_shard.c splits.c tfds_dataset.c tfds_event.c
  tfds_schema.c toy_dataset.c)
target_sources(ptk_mlpf_data PRIVATE
  parquet_cache.c parquet_dataset.c parquet_event.c parquet_files.c parquet_index.c parquet_matrices.c
  parquet_source.c)
target_link_libraries(ptk_mlpf_data PUBLIC ptk_io ptk_mlpf_event ptk_mlpf_toy)
