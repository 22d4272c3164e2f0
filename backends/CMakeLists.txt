# ptk_add_backends(<target> [<isa option>...]) builds the backends. The tests build them a second time, with options
# that put an emulation in the place of AVX-512.
function(ptk_add_backends target)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(host_sources backend.c isa.c items.c memo.c pool.c team.c windows.c)
  list(TRANSFORM host_sources PREPEND ${here}/cpu/)
  add_library(${target} STATIC ${here}/registry.c ${host_sources})
  target_link_libraries(${target} PUBLIC ptk_host $<TARGET_NAME_IF_EXISTS:ptk_gpu> PRIVATE ptk_provider_headers)
  string(REPLACE AMD64 x86_64 processor ${CMAKE_SYSTEM_PROCESSOR})
  include(${PROJECT_SOURCE_DIR}/arch/${processor}.cmake OPTIONAL)
  if(ARGN)
    set(avx512_options ${ARGN})
    set(avx512bf16_options ${ARGN})
    target_compile_definitions(${target} PRIVATE PTK_AVX512_IS_EMULATED)
  endif()

  set(vector_sources
    attention_backward.c attention_forward.c attention_keys.c attention_masks.c bin_softmax.c bins.c calorimeter.c
    channels.c concat.c convolution.c convolution_weights.c cubes.c cubes_forward.c cubes_input.c cubes_weights.c
    depthwise.c depthwise_runs.c dropout.c edges_backward.c edges_forward.c edges_strip.c few_results.c gate.c int8.c
    linear.c linear_weights.c norm.c optimiser.c pack.c patches.c permute.c phase.c pixels.c probe.c product.c reduce.c
    segment.c slabs.c strip.c table.c transposed.c winograd.c winograd_schemes.c winograd_squares.c winograd_weights.c)
  list(TRANSFORM vector_sources PREPEND ${here}/cpu/vector/)
  foreach(isa ${vector_sets})
    if(NOT ${isa}_header)
      set(${isa}_header ${isa}.h)
    endif()
    set(objects ${target}_${isa})
    if(isa STREQUAL avx2)
      set(objects ptk_backends_avx2)
    endif()
    if(NOT TARGET ${objects})
      add_library(${objects} OBJECT ${vector_sources})
      target_link_libraries(${objects} PRIVATE ptk_ops ptk_backend_headers)
      target_compile_options(${objects} PRIVATE ${${isa}_options})
      target_compile_definitions(${objects} PRIVATE PTK_ISA=${isa} PTK_ISA_HEADER="backends/cpu/isa/${${isa}_header}")
    endif()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endforeach()
endfunction()

add_library(ptk_backend_headers INTERFACE)
ptk_export_headers(ptk_backend_headers backends INTERFACE)
add_library(ptk_host STATIC cpu/host.c synchronous.c)
target_link_libraries(ptk_host PUBLIC ptk_ops ptk_backend_headers)
ptk_add_backends(ptk_backends)

# The host's side of the group kernels. A build for the CPU needs it only in tests.
set(launch_sources
  attention.c bins.c convolution.c dispatch.c edges.c library.c linear.c product.c rows.c scratch.c segment.c sums.c
  unpooling.c)
list(TRANSFORM launch_sources PREPEND simt/launch/)
add_library(ptk_simt STATIC EXCLUDE_FROM_ALL simt/entries.c ${launch_sources})
target_link_libraries(ptk_simt PUBLIC ptk_ops ptk_backend_headers)

# Each of these defines ptk_gpu, and sets device_compiler_name and device_options.
if(PTK_TARGET MATCHES "cuda|hip")
  include(gpu/gpu.cmake)
elseif(NOT PTK_TARGET STREQUAL "cpu")
  include(${PTK_TARGET}/${PTK_TARGET}.cmake)
endif()
if(TARGET ptk_gpu)
  list(JOIN PTK_ARCHITECTURES " and " architectures)
  target_compile_definitions(ptk_gpu INTERFACE PTK_HAS_GPU
    PRIVATE ${PTK_ARCH_DEFINITIONS} PTK_TARGET="${PTK_TARGET}" PTK_PRESET="${PTK_PRESET}"
    PTK_ARCHITECTURES="${architectures}" PTK_DEVICE_COMPILER="${device_compiler_name}")
  set(PTK_DEVICE_COMPILER_NAME "${device_compiler_name}" PARENT_SCOPE)
  set(PTK_DEVICE_OPTIONS ${device_options} ${PTK_TILE_BUILD_FLAGS} PARENT_SCOPE)
endif()

# The whole public API.
add_library(ptk_library STATIC library.c)
target_link_libraries(ptk_library PUBLIC ptk_backends ptk_collectives)
