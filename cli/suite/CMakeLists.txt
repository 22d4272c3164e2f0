# The commit is read at every build. The file changes only with it.
set(commit_file ${CMAKE_CURRENT_BINARY_DIR}/commit.h)
add_custom_target(ptk_commit BYPRODUCTS ${commit_file}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUT=${commit_file} -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake)
execute_process(COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUT=${commit_file}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake) # for linters, which do not build

set(sources accuracy.c energy.c examination.c facts.c fits.c models.c operators.c ops.c replica.c roofs.c rows.c suite.c
  timing.c workloads.c)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
target_sources(ptk_cli PRIVATE ${sources})
add_dependencies(ptk_cli ptk_commit)

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}}" flags)
if(PTK_SANITIZE)
  string(APPEND flags " -fsanitize=${PTK_SANITIZE}")
endif()
string(REGEX REPLACE "([\\\"])" "\\\\\\1" flags "${flags}")
list(FILTER PTK_DEVICE_OPTIONS EXCLUDE REGEX "^-W|-path=")
list(JOIN PTK_DEVICE_OPTIONS " " device_flags)
file(CONFIGURE OUTPUT build_facts.h CONTENT [[
#define PTK_FLAGS "@flags@"
#define PTK_DEVICE_COMPILER "@PTK_DEVICE_COMPILER_NAME@"
#define PTK_DEVICE_FLAGS "@device_flags@"
#define PTK_CASES "@PROJECT_SOURCE_DIR@/cases"
]] @ONLY)
set_source_files_properties(accuracy.c facts.c TARGET_DIRECTORY ptk_cli
  PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set(cases ecal hcal jedinet mlpf_attention mlpf_gnn_lsh)
list(TRANSFORM cases REPLACE ".+" "${PROJECT_SOURCE_DIR}/cases/\\0.safetensors")
set_source_files_properties(accuracy.c TARGET_DIRECTORY ptk_cli PROPERTIES OBJECT_DEPENDS "${cases}")
