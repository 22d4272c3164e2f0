# libpartikern.so. Other projects know it as partikern::partikern, and the program as partikern::program.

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
set(generated ${PROJECT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/exports.map CONTENT "{ global: @public_functions@; local: *; };\n" @ONLY)
file(CONFIGURE OUTPUT ${generated}/empty.c CONTENT "/* CMake wants a source file. */\n")

add_library(ptk_shared SHARED ${generated}/empty.c)
add_library(partikern::partikern ALIAS ptk_shared)
target_link_libraries(ptk_shared PRIVATE ptk_library ptk_calorimeter ptk_mlpf_api)
target_include_directories(ptk_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(ptk_shared PRIVATE ${wanted} LINKER:--version-script=${generated}/exports.map LINKER:--as-needed)
# A linker with a sysroot looks for what the library needs inside that alone, whatever its RUNPATH.
foreach(folder ${CMAKE_BUILD_RPATH})
  target_link_options(ptk_shared INTERFACE $<BUILD_INTERFACE:LINKER:-rpath-link,${folder}>)
endforeach()
# It has handlers that run at exit.
target_link_options(ptk_shared PRIVATE LINKER:-z,nodelete)
# Clang leaves its sanitizers to the program.
if(NOT PTK_SANITIZE)
  target_link_options(ptk_shared PRIVATE LINKER:--no-undefined)
endif()
# The API only grows, so the soname stays.
set_target_properties(ptk_shared PROPERTIES OUTPUT_NAME partikern EXPORT_NAME partikern VERSION ${PROJECT_VERSION}
  SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${generated}/exports.map)

add_executable(partikern::program ALIAS partikern)
set_target_properties(partikern PROPERTIES EXPORT_NAME program)
