# What a file of toolchains/ and its file of arch/ chose, and helpers for building device images from that.

# Another project has a toolchain file of its own, so there PTK_PRESET names ours.
if(PTK_PRESET AND NOT PTK_PRESET STREQUAL "cpu" AND NOT PTK_ARCH_DEFINITIONS)
  file(GLOB names RELATIVE ${PROJECT_SOURCE_DIR}/toolchains ${PROJECT_SOURCE_DIR}/toolchains/*-*.cmake)
  list(TRANSFORM names REPLACE "[.]cmake$" "")
  if(NOT PTK_PRESET IN_LIST names)
    list(JOIN names ", " names)
    message(FATAL_ERROR "PTK_PRESET is '${PTK_PRESET}', expected one of: cpu, ${names}")
  endif()
  include(${PROJECT_SOURCE_DIR}/toolchains/${PTK_PRESET}.cmake)
  string(REGEX MATCH "^(level-zero|[a-z]+)" PTK_TARGET ${PTK_PRESET})
  string(REPLACE - _ PTK_TARGET ${PTK_TARGET})
endif()

if(NOT PTK_TARGET MATCHES "^(cpu|cuda|hip|openmp|level_zero)$")
  message(FATAL_ERROR "PTK_TARGET is '${PTK_TARGET}', expected cpu, cuda, hip, openmp or level_zero")
elseif(NOT PTK_TARGET STREQUAL "cpu" AND NOT PTK_ARCH_DEFINITIONS)
  message(FATAL_ERROR "PTK_TARGET=${PTK_TARGET} needs a file of toolchains/. Choose a preset: cmake --list-presets")
endif()

# ptk_image_definitions(<image> <variable>) gives the macros that backends/simt/image.c needs, all but its dialect.
function(ptk_image_definitions image variable)
  set(tile ${PTK_TILE_16_BIT})
  if(image STREQUAL fp32)
    set(tile ${PTK_TILE_FP32})
  endif()
  set(${variable} PTK_IMAGE=${image} PTK_IMAGE_${image} "PTK_TILE_HEADER=<backends/${tile}>" ${PTK_ARCH_DEFINITIONS}
    PARENT_SCOPE)
endfunction()

# ptk_find_device_compiler(<check> <remedy> <candidate>...) sets PTK_DEVICE_COMPILER and device_compiler_version.
# The function check(<result> <path>) sets its result to FALSE for a compiler that will not do. -DPTK_DEVICE_COMPILER
# names the only candidate.
function(ptk_find_device_compiler check remedy)
  set(candidates ${ARGN})
  if(PTK_DEVICE_COMPILER)
    set(candidates ${PTK_DEVICE_COMPILER})
  endif()
  foreach(candidate ${candidates})
    unset(found)
    find_program(found ${candidate} NO_CACHE)
    set(will_do ${found})
    if(found)
      cmake_language(CALL ${check} will_do ${found})
    endif()
    if(will_do)
      execute_process(COMMAND ${found} --version OUTPUT_VARIABLE version)
      message(STATUS "Device compiler for ${PTK_ARCHITECTURES}: ${found}")
      set(PTK_DEVICE_COMPILER ${found} PARENT_SCOPE)
      set(PTK_FOUND_DEVICE_COMPILER ${found} CACHE INTERNAL "For the tests and ci/")
      set(device_compiler_version "${version}" PARENT_SCOPE)
      return()
    elseif(found)
      list(APPEND refused " ${found} does not.")
    elseif(PTK_DEVICE_COMPILER)
      message(FATAL_ERROR "PTK_DEVICE_COMPILER is '${PTK_DEVICE_COMPILER}', which is not a program. "
        "Correct it, or remove it with -UPTK_DEVICE_COMPILER.")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES refused)
  list(JOIN refused "" refused)
  message(FATAL_ERROR "No compiler was found that builds for ${PTK_ARCHITECTURES}.${refused} ${remedy}. "
    "Or run: ci/setup ${PTK_PRESET}")
endfunction()
