# nvcc builds each image for every architecture, with the newest one's PTX for later chips. Of the installations in
# CUDA_HOME, on PATH, in /usr/local/cuda and from ci/setup, it takes the first that knows those architectures.
function(knows_architectures result candidate)
  execute_process(COMMAND ${candidate} --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
  foreach(architecture ${PTK_ARCHITECTURES})
    string(REGEX REPLACE "[af]$" "" architecture ${architecture})
    if(NOT known MATCHES "${architecture}\n")
      set(${result} FALSE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

foreach(architecture ${PTK_ARCHITECTURES})
  if(NOT architecture MATCHES "^sm_([0-9]+)[af]?$" OR CMAKE_MATCH_1 LESS PTK_LEAST_CAPABILITY)
    message(FATAL_ERROR "PTK_ARCHITECTURES has '${architecture}', but the preset ${PTK_PRESET} builds for "
      "sm_${PTK_LEAST_CAPABILITY} and later.")
  endif()
endforeach()
ptk_find_device_compiler(knows_architectures "Install CUDA (Volta needs 12.9 or older), and set CUDA_HOME"
  "$ENV{CUDA_HOME}/bin/nvcc" nvcc /usr/local/cuda/bin/nvcc ${PROJECT_SOURCE_DIR}/build/toolchains/cuda/bin/nvcc)
string(REGEX MATCH "release [0-9.]+" device_compiler_name "${device_compiler_version}")
string(REPLACE release CUDA device_compiler_name "${device_compiler_name}")

# As on the host, a multiply-add is fused only where the source says so.
set(device_options -x cu -fatbin -O3 -fmad=false -Wno-deprecated-gpu-targets)
if(CMAKE_BUILD_TYPE MATCHES Deb) # the lines for profilers and sanitizers are most of an image's size
  list(APPEND device_options -lineinfo)
endif()
# The calorimeter fits spill by design, so for the item kernels this is left to ci/check-images.
set(group_options -Xptxas -warn-spills)
if(PTK_WARNINGS_AS_ERRORS)
  list(APPEND device_options -Werror all-warnings)
endif()
set(sorted ${PTK_ARCHITECTURES})
list(SORT sorted COMPARE NATURAL)
foreach(architecture ${sorted})
  string(REPLACE sm_ compute_ virtual ${architecture})
  list(APPEND device_options -gencode arch=${virtual},code=${architecture})
endforeach()
string(REGEX REPLACE "[af]$" "" virtual ${virtual}) # only plain PTX runs on later chips
list(APPEND device_options -gencode arch=${virtual},code=${virtual})

# The host may start a kernel early only if every version of it waits for the one before, which takes Hopper.
list(GET sorted 0 oldest)
if(oldest MATCHES "^sm_([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 90)
  list(APPEND device_options -DPTK_EARLY_LAUNCH)
  set(vendor_definitions PTK_EARLY_LAUNCH)
endif()

set(image_suffix fatbin)
set(vendor_sources cuda/cublas.c cuda/vendor.c)
