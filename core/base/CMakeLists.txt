ptk_add_layer(base SOURCES memory.c random.c spelling.c status.c USES Threads::Threads m)
target_include_directories(ptk_base PUBLIC ${PROJECT_SOURCE_DIR}/include)
