add_subdirectory(mlpf)
