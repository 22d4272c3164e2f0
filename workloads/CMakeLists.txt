add_subdirectory(calorimeter)
add_subdirectory(jedinet)
add_subdirectory(mlpf)
add_subdirectory(mlpf/api)
