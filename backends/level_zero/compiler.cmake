# A Clang turns the kernels into LLVM's code, and the translator of the same release turns that into SPIR-V. oneAPI has
# such a pair, and so has Debian in release 15.
function(has_spirv_translator result candidate)
  file(REAL_PATH ${candidate} program)
  cmake_path(GET program PARENT_PATH folder)
  execute_process(COMMAND ${candidate} -dumpversion OUTPUT_VARIABLE version ERROR_QUIET)
  string(REGEX MATCH "^[0-9]+" release "${version}")
  find_program(translator llvm-spirv PATHS ${folder} NO_DEFAULT_PATH NO_CACHE)
  find_program(translator llvm-spirv-${release} NO_CACHE)
  if(translator)
    set(PTK_SPIRV_TRANSLATOR ${translator} CACHE INTERNAL "Of the Clang that was taken")
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

ptk_find_device_compiler(has_spirv_translator
  "Load oneAPI, so that CMPLR_ROOT is set, or install Clang with its llvm-spirv (Debian: clang-15 llvm-spirv-15)"
  "$ENV{CMPLR_ROOT}/bin/compiler/clang" "$ENV{CMPLR_ROOT}/linux/bin-llvm/clang" clang-15 clang-16 clang-17 clang-18
  clang-19 clang-20 clang)
string(REGEX MATCH "(clang version|Compiler) [0-9.]+" device_compiler_name "${device_compiler_version}")

# The driver optimises. LLVM's own passes would leave instructions that the translator does not know.
set(device_options -x cl -cl-std=CL2.0 -target spir64 -c -emit-llvm -O2 -Xclang -disable-llvm-passes -ffp-contract=off
  -Wall -Wextra -Wshadow -Wno-unused-function)
if(PTK_WARNINGS_AS_ERRORS)
  list(APPEND device_options -Werror)
endif()
