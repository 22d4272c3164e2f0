# Without the instruction, each multiply-add is a call into the maths library.
include(CheckSourceRuns)
check_source_runs(C "int main(void) { return !__builtin_cpu_supports(\"avx2\") || !__builtin_cpu_supports(\"fma\"); }"
  PTK_HOST_HAS_FMA)
if(PTK_HOST_HAS_FMA)
  add_compile_options(-mavx2 -mfma)
endif()

set(unsanitised fibre.c grid.c group.c host_memory.c shuffle.c ${PTK_TARGET}_instructions.c)
add_library(ptk_executor STATIC copies.c ${unsanitised})
target_link_libraries(ptk_executor PUBLIC ptk_emulator_headers Threads::Threads m)
set(options -O3 -fno-trapping-math -fno-sanitize=all)
if(PTK_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  list(APPEND options -fno-tree-loop-distribute-patterns) # a loop that became memcpy would be intercepted
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND options -fcf-protection=none) # a shadow stack would forbid the switch of fibres
endif()
set_source_files_properties(${unsanitised} PROPERTIES COMPILE_OPTIONS "${options}")

set(kernel_options -O2)
if(PTK_SANITIZE)
  set(kernel_options -O1 -g1)
endif()
add_library(ptk_emulated_kernels INTERFACE)
foreach(image ${PTK_IMAGES})
  ptk_image_definitions(${image} definitions)
  string(REGEX REPLACE "[<>]" "\"" definitions "${definitions}") # or clang-tidy takes a path for a division
  add_library(ptk_emulated_${image} OBJECT kernels.c)
  target_link_libraries(ptk_emulated_${image} PRIVATE ptk_emulator_headers)
  target_compile_definitions(ptk_emulated_${image} PRIVATE ${definitions})
  target_compile_options(ptk_emulated_${image} PRIVATE ${kernel_options})
  target_link_libraries(ptk_emulated_kernels INTERFACE $<TARGET_OBJECTS:ptk_emulated_${image}>)
  add_dependencies(ptk_emulated_kernels ptk_emulated_${image})
endforeach()
