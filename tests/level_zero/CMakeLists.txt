# A driver for Level Zero's real loader that runs the shipped SPIR-V on PoCL. See docs/emulation.md.
option(PTK_EMULATE "Run a GPU preset's tests on the stand-in driver; turn it off to use a real GPU" ON)
find_file(PTK_POCL_ICD pocl.icd PATHS ${PROJECT_SOURCE_DIR}/build/toolchains/pocl/etc/OpenCL/vendors NO_DEFAULT_PATH)
ptk_find_library(OpenCL CL/cl.h ocl-icd-opencl-dev)
if(NOT PTK_POCL_ICD OR NOT TARGET ptk::OpenCL)
  set(severity STATUS)
  if("$ENV{CI}" STREQUAL true)
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "PoCL 7 or OpenCL's headers were not found, so the emulator is left out (ci/setup level-zero)")
  return()
endif()

# The loader asks for every table of its release. Those that no source fills stay empty.
foreach(header ze zes zet)
  file(STRINGS ${PTK_level_zero_INCLUDE_DIR}/level_zero/${header}_ddi.h getters REGEX "^${header}Get.*ProcAddrTable\\($")
  list(TRANSFORM getters REPLACE "(.*)\\(" "__attribute__((weak)) int \\1(void) { return 0; }\n")
  string(APPEND empty_tables ${getters})
endforeach()
string(REPLACE "0 }" "0; }" empty_tables "${empty_tables}")
file(CONFIGURE OUTPUT empty_tables.c CONTENT "@empty_tables@" @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/empty_tables.c PROPERTIES COMPILE_OPTIONS -Wno-missing-prototypes)

set(folder ${PROJECT_BINARY_DIR}/emulator)
file(MAKE_DIRECTORY ${folder})
ptk_add_spirv(${folder}/xmx_model.spv ${CMAKE_CURRENT_SOURCE_DIR}/xmx_model.cl)
add_library(ptk_emulator MODULE commands.c devices.c kernels.c memory.c ${CMAKE_CURRENT_BINARY_DIR}/empty_tables.c
  ${folder}/xmx_model.spv)
target_include_directories(ptk_emulator SYSTEM PRIVATE ${PTK_level_zero_INCLUDE_DIR})
target_compile_definitions(ptk_emulator PRIVATE XMX_MODEL="${folder}/xmx_model.spv")
target_link_libraries(ptk_emulator PRIVATE ptk::OpenCL Threads::Threads)
set_target_properties(ptk_emulator PROPERTIES OUTPUT_NAME ze_stand_in LIBRARY_OUTPUT_DIRECTORY ${folder}
  C_VISIBILITY_PRESET default)

# ci/emulate reads the same list. The driver changes the last, which is safe only if it is there from the start.
set(environment ZE_ENABLE_ALT_DRIVERS=${folder}/libze_stand_in.so ZE_ENABLE_VALIDATION_LAYER=1
  ZE_ENABLE_PARAMETER_VALIDATION=1 OCL_ICD_VENDORS=${PTK_POCL_ICD} POCL_CACHE_DIR=${folder}/cache POCL_DEVICES=basic
  POCL_WORK_GROUP_METHOD=cbs)
list(JOIN environment "\n" lines)
file(CONFIGURE OUTPUT ${folder}/environment CONTENT "@lines@\n" @ONLY)
if(PTK_EMULATE)
  set(PTK_TEST_ENVIRONMENT ${environment} PARENT_SCOPE)
endif()
