# What depends on who runs cpack, and where.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/stage.cmake)

if(NOT CPACK_PACKAGE_CONTACT)
  execute_process(COMMAND git -C ${CMAKE_CURRENT_LIST_DIR} config user.email OUTPUT_VARIABLE address ERROR_QUIET
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(address)
    set(CPACK_PACKAGE_CONTACT "Partikern <${address}>")
  else()
    message(WARNING "The package's maintainer has no address. Give one with -D 'CPACK_PACKAGE_CONTACT=NAME <ADDRESS>'.")
    set(CPACK_PACKAGE_CONTACT Partikern)
  endif()
endif()

# Their packages' names differ between releases, so dpkg is asked.
set(recommended)
foreach(library ${CPACK_PTK_LOADED_LIBRARIES})
  file(REAL_PATH ${library} library)
  string(REGEX REPLACE "^/usr" "" other_name ${library}) # where /lib is a link, dpkg may know either
  execute_process(COMMAND dpkg-query --search ${library} ${other_name} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([^: ]+):")
    list(APPEND recommended ${CMAKE_MATCH_1})
  endif()
endforeach()
list(APPEND recommended "openmpi-bin | mpich") # each brings its library
list(APPEND recommended "libarchive13 | libarchive13t64" "libxml2 | libxml2-16") # which need no header to build
list(JOIN recommended ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
