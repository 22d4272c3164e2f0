# Runs the examples on the shared library. The project has no C++, so that one is compiled here.
function(expect_output pattern)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} printed: ${output}")
  endif()
endfunction()

set(model ${SOURCE}/cases/mlpf_attention.safetensors)
expect_output("[1-4] particles from 4 elements" ${IN_C} ${model})
expect_output("^1000 counts in time, 200 in crossing -2" ${FIT})

if(NOT CXX AND NOT "$ENV{CI}" STREQUAL true)
  message("There is no C++ compiler")
  return()
endif()
cmake_path(GET LIBRARY PARENT_PATH folder)
execute_process(COMMAND ${CXX} -std=c++17 -pthread -Wall -Wextra -Wpedantic -Werror -I${SOURCE}/include
  ${SOURCE}/examples/producer.cpp ${LIBRARY} -Wl,-rpath,${folder} -o producer COMMAND_ERROR_IS_FATAL ANY)
expect_output("[1-9][0-9]* particles in 32 events on 4 threads" ./producer ${model})
