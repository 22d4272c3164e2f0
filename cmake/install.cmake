# libpartikern.so, and all that `cmake --install` installs.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A static library gives only what is asked of it, so the linker is asked for each function of the public headers.
# The same list hides all else.
file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/partikern/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_headers})
set(public_functions)
foreach(header ${public_headers})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nPTK_API [^(]+" declarations "${text}")
  list(TRANSFORM declarations REPLACE "^.*[ *\n]" "")
  list(APPEND public_functions ${declarations})
endforeach()
list(TRANSFORM public_functions PREPEND LINKER:--undefined= OUTPUT_VARIABLE wanted)
set(generated ${PROJECT_BINARY_DIR}/package)
file(CONFIGURE OUTPUT ${generated}/exports.map CONTENT "{ global: @public_functions@; local: *; };\n" @ONLY)
file(CONFIGURE OUTPUT ${generated}/empty.c CONTENT "/* CMake wants a source file. */\n")

add_library(ptk_shared SHARED ${generated}/empty.c)
add_library(partikern::partikern ALIAS ptk_shared)
target_link_libraries(ptk_shared PRIVATE ptk_library)
target_include_directories(ptk_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(ptk_shared PRIVATE ${wanted} LINKER:--version-script=${generated}/exports.map LINKER:--as-needed)
# It has handlers that run at exit.
target_link_options(ptk_shared PRIVATE LINKER:-z,nodelete)
# Clang leaves its sanitizers to the program.
if(NOT PTK_SANITIZE)
  target_link_options(ptk_shared PRIVATE LINKER:--no-undefined)
endif()
# The API only grows, so the soname stays.
set_target_properties(ptk_shared PROPERTIES OUTPUT_NAME partikern EXPORT_NAME partikern VERSION ${PROJECT_VERSION}
  SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${generated}/exports.map)

# Both packages find the rest from their own place, so an installation may be moved.
set(pkg_config_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH to_headers ${pkg_config_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/partikern.pc.in ${generated}/partikern.pc @ONLY)
write_basic_package_version_file(${generated}/partikern-config-version.cmake COMPATIBILITY SameMajorVersion)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/partikern)
install(TARGETS partikern)
install(TARGETS ptk_shared EXPORT partikern)
install(FILES ${public_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/partikern)
install(EXPORT partikern NAMESPACE partikern:: FILE partikern-config.cmake DESTINATION ${package_folder})
install(FILES ${generated}/partikern-config-version.cmake DESTINATION ${package_folder})
install(FILES ${generated}/partikern.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
