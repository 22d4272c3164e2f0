set(default_chip_cuda-volta V100)
set(default_chip_cuda-ampere A100)
set(default_chip_cuda-hopper H100)
set(default_chip_hip-gfx90a MI250X)
set(default_chip_hip-gfx942 MI300X)

set(CMAKE_C_VISIBILITY_PRESET default)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${library_folder})
include_directories(SYSTEM ${api_folder})
add_link_options(LINKER:-Bsymbolic-functions)

add_library(ptk_stand_in_driver SHARED abi_check.c api.c calls.c devices.c elf.c graphs.c launch.c memory.c modules.c
  objects.c settings.c statistics.c streams.c transfers.c work.c ${vendor_sources})
target_link_libraries(ptk_stand_in_driver PUBLIC ptk_emulator_headers PRIVATE ptk_emulated_kernels ptk_executor)
target_compile_definitions(ptk_stand_in_driver PRIVATE __HIP_PLATFORM_AMD__
  EMU_API_HEADER="emulator/driver/${PTK_TARGET}_api.h" EMU_DEFAULT_CHIP="${default_chip_${PTK_PRESET}}")
set_target_properties(ptk_stand_in_driver PROPERTIES OUTPUT_NAME ${driver_name})

add_custom_target(ptk_emulator)
add_dependencies(ptk_emulator ptk_stand_in_driver)
if(PTK_TARGET STREQUAL cuda)
  set_target_properties(ptk_stand_in_driver PROPERTIES SUFFIX .so.1)
  add_library(ptk_stand_in_cublas SHARED cublas.c)
  target_link_libraries(ptk_stand_in_cublas PRIVATE ptk_stand_in_driver)
  set_target_properties(ptk_stand_in_cublas PROPERTIES OUTPUT_NAME cublas SUFFIX .so.12)
  if(EXISTS ${api_folder}/cublas_v2.h)
    target_compile_definitions(ptk_stand_in_cublas PRIVATE EMU_HAS_CUBLAS_HEADER)
  endif()
  add_dependencies(ptk_emulator ptk_stand_in_cublas)
endif()

add_library(ptk_stand_in_nccl SHARED nccl.c nccl_abi_check.c nccl_meeting.c nccl_work.c)
target_link_libraries(ptk_stand_in_nccl PRIVATE ptk_stand_in_driver ptk_executor)
target_include_directories(ptk_stand_in_nccl
  PRIVATE $<TARGET_PROPERTY:ptk_provider_headers,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(ptk_stand_in_nccl PRIVATE __HIP_PLATFORM_AMD__)
set_target_properties(ptk_stand_in_nccl PROPERTIES OUTPUT_NAME ${nccl_name} SUFFIX ${nccl_suffix})
add_dependencies(ptk_emulator ptk_stand_in_nccl)

# The real header may need parts of the toolkit that a minimal one lacks.
find_file(nccl_path ${nccl_header} HINTS ${api_folder} NO_CACHE)
if(nccl_path)
  include(CheckSourceCompiles)
  set(CMAKE_REQUIRED_INCLUDES ${api_folder})
  check_source_compiles(C
    "#define __HIP_PLATFORM_AMD__\n#include \"${nccl_path}\"\nncclConfig_t c;\nint main(void) { return 0; }"
    PTK_NCCL_HEADER_WORKS)
endif()
if(nccl_path AND PTK_NCCL_HEADER_WORKS)
  cmake_path(GET nccl_path PARENT_PATH nccl_folder)
  cmake_path(GET nccl_path FILENAME nccl_file)
  target_include_directories(ptk_stand_in_nccl SYSTEM PRIVATE ${nccl_folder})
  target_compile_definitions(ptk_stand_in_nccl PRIVATE "EMU_NCCL_HEADER=<${nccl_file}>")
else()
  message(STATUS "No usable ${nccl_header} was found, so our copy of its constants is not checked")
endif()
