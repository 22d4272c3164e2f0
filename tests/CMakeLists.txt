add_subdirectory(support)

# ptk_add_test(<name> [SOURCES <file>...] [USES <target>...] [LABELS <label>...] [ARGUMENTS <word>...])
# builds <name>_test.c.
function(ptk_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;USES;LABELS;ARGUMENTS")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" target test_${folder}_${name})
  add_executable(${target} ${name}_test.c ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE ptk_support ${ARG_USES})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${folder}/${name} COMMAND ${target} ${ARG_ARGUMENTS})
  set_tests_properties(${folder}/${name} PROPERTIES LABELS "${ARG_LABELS}" ENVIRONMENT "${PTK_TEST_ENVIRONMENT}")
  if(TARGET ptk_emulator)
    add_dependencies(${target} ptk_emulator)
  endif()
endfunction()

# It sets PTK_TEST_ENVIRONMENT, which puts a test on the stand-in driver.
if(NOT PTK_TARGET STREQUAL cpu)
  add_subdirectory(emulator)
endif()

foreach(folder base io data toy ops graph backends train mlpf collectives cli fuzz opencl)
  add_subdirectory(${folder})
endforeach()
if(TARGET ptk_gpu)
  add_subdirectory(gpu)
endif()
