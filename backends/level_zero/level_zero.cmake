# The Level Zero backend: its SPIR-V, and the host code that embeds it.
include(level_zero/compiler.cmake)
find_path(PTK_level_zero_INCLUDE_DIR level_zero/ze_api.h HINTS "$ENV{LEVEL_ZERO_ROOT}/include" "$ENV{CMPLR_ROOT}/include")
if(NOT PTK_level_zero_INCLUDE_DIR)
  message(FATAL_ERROR "level_zero/ze_api.h was not found. Install libze-dev, or add its prefix to CMAKE_PREFIX_PATH.")
endif()

# ptk_add_spirv(<file> <source> <option>...), also for the tests.
set(PTK_SPIRV_COMMAND ${PTK_FOUND_DEVICE_COMPILER} ${device_options} CACHE INTERNAL "")
function(ptk_add_spirv file source)
  cmake_path(GET file STEM name)
  set(work ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${file}
    COMMAND ${PTK_SPIRV_COMMAND} ${ARGN} -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/core
      -MD -MF ${work}.d -MT ${file} ${source} -o ${work}.bc
    # From 1.4 on an entry point must list the constants that it uses, and the translator misses some.
    COMMAND ${PTK_SPIRV_TRANSLATOR} --spirv-max-version=1.3 ${work}.bc -o ${file}
    DEPENDS ${source} DEPFILE ${work}.d COMMENT "Building device image ${name}" VERBATIM)
endfunction()

# add_image(<name> <image> <list of entries>)
macro(add_image name image entries)
  ptk_image_definitions(${image} definitions)
  list(TRANSFORM definitions PREPEND -D)
  set(file ${PROJECT_BINARY_DIR}/images/${name}.spv)
  ptk_add_spirv(${file} ${CMAKE_CURRENT_SOURCE_DIR}/simt/image.c ${definitions}
    "-DPTK_DIALECT_HEADER=<backends/level_zero/dialect.h>")
  list(APPEND image_files ${file})
  string(APPEND embeddings "EMBED(${name}, \"${file}\")\n")
  string(APPEND ${entries} "ENTRY(${image}, ${name}) ")
endmacro()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/images)
foreach(image ${PTK_IMAGES})
  add_image(${image} ${image} plain_entries)
endforeach()
set(PTK_TILE_16_BIT level_zero/tile_xmx.h)
foreach(image bf16 fp16)
  add_image(${image}_xmx ${image} xmx_entries)
endforeach()
configure_file(level_zero/images.c.in images.c @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/images.c PROPERTIES OBJECT_DEPENDS "${image_files}")

add_library(ptk_gpu STATIC level_zero/backend.c level_zero/device.c level_zero/driver.c level_zero/marks.c
  ${CMAKE_CURRENT_BINARY_DIR}/images.c)
target_include_directories(ptk_gpu SYSTEM PRIVATE ${PTK_level_zero_INCLUDE_DIR})
target_link_libraries(ptk_gpu PUBLIC ptk_simt ${CMAKE_DL_LIBS})
target_compile_definitions(ptk_gpu PRIVATE PTK_BUILD_FLAGS="${PTK_BUILD_FLAGS}"
  PTK_TILE_BUILD_FLAGS="${PTK_TILE_BUILD_FLAGS}")
