# Found by header and library, since cluster installations often lack CMake packages and pkg-config.
function(ptk_find_library name header package)
  cmake_parse_arguments(PARSE_ARGV 3 ARG "REQUIRED" "" "")
  find_path(PTK_${name}_INCLUDE_DIR ${header})
  find_library(PTK_${name}_LIBRARY ${name})
  if(PTK_${name}_INCLUDE_DIR AND PTK_${name}_LIBRARY)
    add_library(ptk::${name} UNKNOWN IMPORTED)
    set_target_properties(ptk::${name} PROPERTIES
      IMPORTED_LOCATION ${PTK_${name}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${PTK_${name}_INCLUDE_DIR})
  elseif(ARG_REQUIRED)
    message(FATAL_ERROR "${name} was not found. Install ${package}, or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endfunction()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
ptk_find_library(zstd zstd.h libzstd-dev REQUIRED)
ptk_find_library(jansson jansson.h libjansson-dev REQUIRED)
ptk_find_library(cmocka cmocka.h libcmocka-dev)
