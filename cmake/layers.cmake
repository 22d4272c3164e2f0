# Makes the current folder's headers includable as "<name>/..." by `target` and by whatever links it.
# Each layer has an include root of its own, so including a layer that was not linked fails to compile.
function(ptk_export_headers target name scope)
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# ptk_add_layer(<name> SOURCES <file>... [USES <target>...]) defines the static library ptk_<name>.
function(ptk_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES")
  add_library(ptk_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(ptk_${name} PUBLIC ${ARG_USES})
  ptk_export_headers(ptk_${name} ${name} PUBLIC)
endfunction()
