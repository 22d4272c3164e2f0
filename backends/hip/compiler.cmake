# Clang builds each image for every architecture, without ROCm's headers and libraries. Of ROCm's own and the system's,
# it takes the first that can link for those architectures.
list(JOIN PTK_ARCHITECTURES , joined)
# Version 4 of the code object loads on ROCm 5 as well as on later releases.
set(device_options -x hip -c --cuda-device-only --offload-arch=${joined} -nogpuinc -nogpulib -mcode-object-version=4)

function(builds_for_architectures result candidate)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe.hip)
  file(WRITE ${probe} "__attribute__((device)) float probe(float x) { return __builtin_amdgcn_exp2f(x); }\n")
  execute_process(COMMAND ${candidate} ${device_options} ${probe} -o ${probe}fb RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(rocm_path "$ENV{ROCM_PATH}")
if(NOT rocm_path)
  set(rocm_path /opt/rocm)
endif()
ptk_find_device_compiler(builds_for_architectures "Set ROCM_PATH to ROCm 6 or later, or install Clang 17 or later with LLD"
  ${rocm_path}/llvm/bin/clang amdclang clang-19 clang-20 clang-18 clang-17 clang)
string(REGEX MATCH "clang version [0-9.]+" device_compiler_name "${device_compiler_version}")

# As on the host, a multiply-add is fused only where the source says so.
list(APPEND device_options -O3 -ffp-contract=off -Wall -Wextra -Wshadow -Wno-unused-function)
if(PTK_WARNINGS_AS_ERRORS)
  list(APPEND device_options -Werror)
endif()

set(image_suffix hipfb)
set(vendor_sources hip/vendor.c)
set(vendor_definitions PTK_ROCM_PATH="${rocm_path}")
