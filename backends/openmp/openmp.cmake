# The OpenMP backend: one object with the device images, and the host code around it.
include(openmp/compiler.cmake)

set(definitions ${PTK_ARCH_DEFINITIONS} _GNU_SOURCE PTK_ISA=openmp "PTK_ISA_HEADER=<backends/openmp/lanes.h>")
list(TRANSFORM definitions PREPEND -D)
# As on the host, a multiply-add is fused only where the source says so.
set(options -std=c11 -O3 -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wno-psabi
  -Wno-pass-failed) # the unrolling of loops over the depth is only a hint
if(PTK_WARNINGS_AS_ERRORS)
  list(APPEND options -Werror)
endif()
set(clang ${CMAKE_COMMAND} -E env ${device_environment} ${PTK_DEVICE_COMPILER} ${device_options})
set(work ${CMAKE_CURRENT_BINARY_DIR}/openmp)
set(regions ${work}/regions.o)
file(MAKE_DIRECTORY ${work} ${PROJECT_BINARY_DIR}/images)
# Linking finishes the images and embeds them. It also leaves a copy of each, which goes to images/.
add_custom_command(OUTPUT ${regions}
  COMMAND ${clang} ${options} ${definitions} -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/core
    -I${PROJECT_SOURCE_DIR}/include -MD -MF ${work}/regions.d -MT ${regions}
    -c ${CMAKE_CURRENT_SOURCE_DIR}/openmp/regions.c -o unlinked.o
  COMMAND ${clang} -O3 -r -Wl,--save-temps unlinked.o -L${PTK_OPENMP_RUNTIME_FOLDER} ${device_link_options}
    -o regions.o
  COMMAND sh -c "for file in *.img; do cp \"$file\" \"$0/\${file#regions.o.}\"; done" ${PROJECT_BINARY_DIR}/images
  DEPENDS openmp/regions.c DEPFILE ${work}/regions.d WORKING_DIRECTORY ${work}
  COMMENT "Building the target regions" VERBATIM)
list(APPEND device_options ${options})

add_library(ptk_gpu STATIC openmp/attention.c openmp/backend.c openmp/convolution.c openmp/launch.c openmp/linear.c
  ${regions})
find_library(PTK_omp_LIBRARY NAMES omp libomp.so.5 HINTS ${PTK_OPENMP_RUNTIME_FOLDER} REQUIRED)
target_link_libraries(ptk_gpu PUBLIC ptk_host ptk_provider_headers ${PTK_OPENMP_RUNTIME_FOLDER}/libomptarget.so
  ${PTK_omp_LIBRARY})
target_link_options(ptk_gpu INTERFACE LINKER:-rpath,${PTK_OPENMP_RUNTIME_FOLDER})
