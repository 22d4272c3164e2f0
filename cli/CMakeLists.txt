add_library(ptk_cli OBJECT bench.c context.c infer.c info.c inspect.c main.c options.c output.c progress.c train.c verify.c)
ptk_export_headers(ptk_cli cli PRIVATE)
target_link_libraries(ptk_cli PUBLIC ptk_mlpf ptk_backend_headers)
list(JOIN PTK_ARCHITECTURES ", " architectures)
target_compile_definitions(ptk_cli PRIVATE PTK_VERSION="${PROJECT_VERSION}" PTK_TARGET="${PTK_TARGET}"
  PTK_PRESET="${PTK_PRESET}" PTK_ARCHITECTURES="${architectures}"
  PTK_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")

add_executable(partikern)
target_link_libraries(partikern PRIVATE ptk_cli ptk_backends)
install(TARGETS partikern)
