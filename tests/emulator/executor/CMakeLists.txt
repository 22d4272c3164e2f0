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
# Sanitizers would intercept a loop that became a call of memcpy, and a shadow stack would forbid the switch of fibres.
set(options -O3 -fno-trapping-math -fno-sanitize=all $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND options -fcf-protection=none)
endif()
set_source_files_properties(${unsanitised} PROPERTIES COMPILE_OPTIONS "${options}")

add_library(ptk_emulated_kernels INTERFACE)
foreach(image ${PTK_IMAGES})
  ptk_image_definitions(${image} definitions)
  add_library(ptk_emulated_${image} OBJECT kernels.c)
  target_link_libraries(ptk_emulated_${image} PRIVATE ptk_emulator_headers)
  target_compile_definitions(ptk_emulated_${image} PRIVATE ${definitions})
  target_compile_options(ptk_emulated_${image} PRIVATE $<IF:$<BOOL:${PTK_SANITIZE}>,-O1,-O2> -g1)
  target_link_libraries(ptk_emulated_kernels INTERFACE $<TARGET_OBJECTS:ptk_emulated_${image}>)
  add_dependencies(ptk_emulated_kernels ptk_emulated_${image})
endforeach()
