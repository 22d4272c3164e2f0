# The GPU backend of PTK_TARGET: its device images, and the host code that embeds them.

# The vendor's file sets PTK_DEVICE_COMPILER, device_compiler_name, device_options, image_suffix, vendor_sources,
# vendor_definitions and, for all images but that of the item kernels, group_options.
include(${PTK_TARGET}/compiler.cmake)

set(image_folder ${PROJECT_BINARY_DIR}/images)
set(PTK_PREBUILT_IMAGES "" CACHE PATH "Another build's images, for a build that only differs on the host")
if(PTK_PREBUILT_IMAGES)
  set(image_folder ${PTK_PREBUILT_IMAGES})
endif()
file(MAKE_DIRECTORY ${image_folder})
foreach(image ${PTK_IMAGES})
  ptk_image_definitions(${image} definitions)
  list(TRANSFORM definitions PREPEND -D)
  if(NOT image STREQUAL items)
    list(APPEND definitions ${group_options})
  endif()
  set(file ${image_folder}/${image}.${image_suffix})
  set(dependencies ${CMAKE_CURRENT_BINARY_DIR}/${image}.d)
  if(NOT PTK_PREBUILT_IMAGES)
    add_custom_command(OUTPUT ${file}
      COMMAND ${PTK_DEVICE_COMPILER} ${device_options} ${definitions} "-DPTK_DIALECT_HEADER=<backends/${PTK_TARGET}/dialect.h>"
        -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/core -MD -MF ${dependencies} -MT ${file}
        ${CMAKE_CURRENT_SOURCE_DIR}/simt/image.c -o ${file}
      DEPENDS simt/image.c DEPFILE ${dependencies}
      COMMENT "Building device image ${image}" VERBATIM)
  endif()
  list(APPEND image_files ${file})
  string(APPEND embeddings "EMBED(${image}, \"${file}\")\n")
  string(APPEND entries "[PTK_IMAGE_OF_${image}] = ptk_image_${image}, ")
endforeach()
configure_file(gpu/images.c.in images.c @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/images.c PROPERTIES OBJECT_DEPENDS "${image_files}")

add_library(ptk_gpu STATIC gpu/backend.c gpu/device.c gpu/driver.c gpu/nccl.c ${vendor_sources}
  ${CMAKE_CURRENT_BINARY_DIR}/images.c)
target_link_libraries(ptk_gpu PUBLIC ptk_simt ptk_provider_headers ${CMAKE_DL_LIBS})
target_compile_definitions(ptk_gpu PRIVATE ${vendor_definitions})

# The images are megabytes, so the tests share one copy. Linked before ptk_gpu, it takes the place of the one in there.
add_library(ptk_shared_images SHARED EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/images.c)
target_link_libraries(ptk_shared_images PRIVATE ptk_backend_headers ptk_ops)
set_target_properties(ptk_shared_images PROPERTIES C_VISIBILITY_PRESET default)
target_link_options(ptk_shared_images INTERFACE LINKER:--no-as-needed) # only ptk_gpu refers to it, which comes later
add_dependencies(ptk_shared_images ptk_gpu) # or both would build the images at once
