# `cpack` in the build folder makes one Debian package. settings.cmake and stage.cmake run then.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES /[.]git/ "^${PROJECT_SOURCE_DIR}/(build|runs)/" "^${PROJECT_BINARY_DIR}/")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/settings.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_MONOLITHIC_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_NAME partikern)
set(CPACK_PACKAGE_VENDOR Partikern)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "training and inference of machine-learned particle flow")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Partikern trains and runs MLPF, which turns a collision's tracks and
calorimeter clusters into particles. It needs no Python.

This package has the program, the C library and its headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

# The builds have the same files. Each can stand in for the CPU's, and dpkg refuses a second one.
if(NOT PTK_TARGET STREQUAL "cpu")
  set(CPACK_PACKAGE_NAME partikern-${PTK_PRESET})
  set(CPACK_DEBIAN_PACKAGE_PROVIDES "partikern (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS partikern)
  list(JOIN PTK_ARCHITECTURES " and " architectures)
  string(APPEND CPACK_DEBIAN_PACKAGE_DESCRIPTION "\nIts GPU kernels are for ${architectures}.")
endif()
# Only suggested, since sites install a GPU's libraries in their own ways.
set(gpu_packages_of_cuda "libcuda1 | libcuda.so.1, libcublas12, libnccl2")
set(gpu_packages_of_hip "libamdhip64-5 | libamdhip64-6 | hip-runtime-amd, librccl1 | rccl")
set(gpu_packages_of_level_zero "libze1, libze-intel-gpu1 | intel-level-zero-gpu | intel-opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS ${gpu_packages_of_${PTK_TARGET}})

# dpkg-shlibdeps does not see what is loaded at run time.
get_directory_property(optional_libraries IMPORTED_TARGETS)
list(FILTER optional_libraries INCLUDE REGEX "^ptk::.*_headers$")
list(TRANSFORM optional_libraries REPLACE "^ptk::(.*)_headers$" "PTK_\\1_LIBRARY")
if(PTK_hdf5_LIBRARY)
  list(APPEND optional_libraries PTK_hdf5_LIBRARY)
endif()
foreach(variable ${optional_libraries})
  list(APPEND CPACK_PTK_LOADED_LIBRARIES ${${variable}})
endforeach()

# CPack's own shlibs and dependencies would bring scripts that call ldconfig, where Debian wants a trigger.
file(CONFIGURE OUTPUT ${generated}/shlibs CONTENT "libpartikern 0 partikern (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT ${generated}/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${generated}/shlibs ${generated}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
