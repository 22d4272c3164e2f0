ptk_add_layer(support SOURCES testing.c USES ptk_base ptk::cmocka)
target_compile_definitions(ptk_support PRIVATE PTK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
