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
  "EMU_API_HEADER=<emulator/driver/${PTK_TARGET}_api.h>" EMU_DEFAULT_CHIP="${default_chip_${PTK_PRESET}}")
set_target_properties(ptk_stand_in_driver PROPERTIES OUTPUT_NAME ${driver_name})

add_custom_target(ptk_emulator)
add_dependencies(ptk_emulator ptk_stand_in_driver)
if(PTK_TARGET STREQUAL cuda)
  set_target_properties(ptk_stand_in_driver PROPERTIES SUFFIX .so.1)
endif()
