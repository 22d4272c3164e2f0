add_subdirectory(calorimeter)
add_subdirectory(mlpf)
add_subdirectory(mlpf/api)
