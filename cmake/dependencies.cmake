# A compiler with a C library of its own, as conda-forge's, must not be shown the system's headers.
if(CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES AND NOT /usr/include IN_LIST CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES)
  file(GLOB system_folders /usr/include /usr/lib/*-linux-gnu /usr/lib/*/pmix2/include /lib/*-linux-gnu)
  list(APPEND CMAKE_IGNORE_PATH ${system_folders} /usr/lib /usr/lib64 /lib /lib64)
endif()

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

# The rest is loaded at run time, from the RUNPATH if need be. Unlike an RPATH, that gives way to LD_LIBRARY_PATH.
add_link_options(LINKER:--enable-new-dtags)

function(ptk_load_from_folder_of library)
  get_filename_component(folder ${library} DIRECTORY)
  file(REAL_PATH ${library} real_library)
  get_filename_component(real_folder ${real_library} DIRECTORY)
  # Not the compiler's own list, to which environment modules add through LIBRARY_PATH.
  set(system_folder "^(/usr)?/lib(64|/${CMAKE_LIBRARY_ARCHITECTURE})?$")
  if(NOT folder MATCHES "${system_folder}" AND NOT real_folder MATCHES "${system_folder}")
    set(CMAKE_BUILD_RPATH ${CMAKE_BUILD_RPATH} ${folder} PARENT_SCOPE)
    set(CMAKE_INSTALL_RPATH ${CMAKE_INSTALL_RPATH} ${folder} PARENT_SCOPE)
  endif()
endfunction()

# CMake would drop the folders of these on installing.
ptk_load_from_folder_of(${PTK_zstd_LIBRARY})
ptk_load_from_folder_of(${PTK_jansson_LIBRARY})

# Defines ptk::<name>_headers, which defines PTK_HAS_<NAME>. Further arguments are more places for the header.
macro(ptk_find_optional name NAME header library package)
  option(PTK_WITH_${NAME} "Use ${name} where its headers are found" ON)
  if(PTK_WITH_${NAME})
    find_path(PTK_${name}_INCLUDE_DIR ${header} PATHS ${ARGN})
    if(PTK_${name}_INCLUDE_DIR)
      add_library(ptk::${name}_headers INTERFACE IMPORTED)
      target_include_directories(ptk::${name}_headers SYSTEM INTERFACE ${PTK_${name}_INCLUDE_DIR})
      target_compile_definitions(ptk::${name}_headers INTERFACE PTK_HAS_${NAME})
      find_library(PTK_${name}_LIBRARY ${library} HINTS ${PTK_${name}_INCLUDE_DIR}/.. PATH_SUFFIXES lib lib64)
      if(PTK_${name}_LIBRARY AND NOT PTK_${name}_INCLUDE_DIR MATCHES "^/usr/(include|lib/[^/]+/pmix2/include)$")
        ptk_load_from_folder_of(${PTK_${name}_LIBRARY})
      endif()
    else()
      message(STATUS "${header} was not found, so ${name} is left out (Debian: ${package})")
    endif()
  endif()
endmacro()

ptk_find_optional(ucx UCX ucp/api/ucp.h ucp libucx-dev)
ptk_find_optional(pmix PMIX pmix.h pmix libpmix-dev /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pmix2/include)
ptk_find_optional(zfp ZFP zfp.h zfp libzfp-dev)
ptk_find_optional(hwloc HWLOC hwloc.h hwloc libhwloc-dev)
ptk_find_optional(snappy SNAPPY snappy-c.h snappy libsnappy-dev)
ptk_find_optional(brotli BROTLI brotli/decode.h brotlidec libbrotli-dev)
ptk_find_optional(zlib ZLIB zlib.h z zlib1g-dev)
ptk_find_optional(simgrid SIMGRID simgrid/engine.h simgrid libsimgrid-dev)

# HDF5 needs no headers either.
find_library(PTK_hdf5_LIBRARY NAMES hdf5_serial hdf5)
if(PTK_hdf5_LIBRARY)
  ptk_load_from_folder_of(${PTK_hdf5_LIBRARY})
endif()

# The values of the options `-<letter>` that an MPI compiler wrapper adds.
function(ptk_mpi_options wrapper letter result)
  execute_process(COMMAND ${wrapper} -show OUTPUT_VARIABLE command ERROR_QUIET TIMEOUT 20)
  separate_arguments(words UNIX_COMMAND "${command}")
  list(FILTER words INCLUDE REGEX "^-${letter}.")
  list(TRANSFORM words REPLACE "^-${letter}" "")
  set(${result} ${words} PARENT_SCOPE)
endfunction()

# MPI needs no headers: only the place of the site's library is kept.
function(ptk_find_mpi)
  set(folders ${MPI_HOME} $ENV{MPI_HOME})
  if(MPI_C_COMPILER OR folders)
    set(only_there NO_DEFAULT_PATH)
  endif()
  find_program(PTK_MPICC NAMES ${MPI_C_COMPILER} mpicc HINTS ${folders} PATH_SUFFIXES bin)
  if(PTK_MPICC)
    ptk_mpi_options(${PTK_MPICC} L wrapper_folders)
    get_filename_component(prefix ${PTK_MPICC}/../.. ABSOLUTE)
    list(APPEND folders ${wrapper_folders} ${prefix})
  endif()
  find_library(PTK_mpi_LIBRARY NAMES mpi mpich mpi_cray NAMES_PER_DIR HINTS ${folders}
    PATH_SUFFIXES lib lib64 lib/release ${only_there})
endfunction()

ptk_find_mpi()
if(PTK_mpi_LIBRARY)
  ptk_load_from_folder_of(${PTK_mpi_LIBRARY})
endif()
