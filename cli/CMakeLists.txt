add_subdirectory(placement)
add_subdirectory(report)

# Apart from the command, so that it can be fuzzed.
add_library(ptk_comparison STATIC compare/comparison.c compare/report.c compare/result.c)
ptk_export_headers(ptk_comparison cli PUBLIC)
target_link_libraries(ptk_comparison PUBLIC ptk_report)

set(benchmarks bench.c call.c calorimeter.c collectives.c data.c elements.c figures.c jedinet.c jedinet_work.c join.c
  messages.c mlperf.c mlperf_work.c mlpf.c mlpf_work.c modes.c pattern.c scaling.c session.c sweep.c transpose.c trial.c
  tuning.c work.c)
list(TRANSFORM benchmarks PREPEND bench/)
add_library(ptk_cli OBJECT ${benchmarks} build_id.c context.c data_options.c event_table.c infer.c info.c info_job.c inspect.c job.c
  main.c options.c output.c place.c progress.c sharing.c verify.c)
target_sources(ptk_cli PRIVATE inspect_jets.c tagging.c train/jedinet.c train/mlpf.c train/session.c train/train.c)
target_sources(ptk_cli PRIVATE export.c manual/complete.c manual/manual.c manual/outline.c reconstruction.c)
set(evaluation chart.c display.c evaluate.c physics.c publish.c report.c source.c tables.c tagging.c
  tagging_report.c training.c)
list(TRANSFORM evaluation PREPEND evaluate/)
target_sources(ptk_cli PRIVATE ${evaluation})
target_sources(ptk_cli PRIVATE compare/compare.c fit.c fitting.c generate.c train/mlperf.c verification.c)
set(simulation offload.c offload_results.c platform.c rows.c scaling.c scaling_results.c simulate.c speed_up.c sweep.c
  trace.c)
list(TRANSFORM simulation PREPEND simulate/)
target_sources(ptk_cli PRIVATE members.c score.c table.c ${simulation})
add_subdirectory(suite)
ptk_export_headers(ptk_cli cli PRIVATE)
target_link_libraries(ptk_cli PUBLIC ptk_mlpf ptk_backend_headers ptk_launch_common ptk_library ptk_placement ptk_report
  ptk_calorimeter ptk_comparison ptk_jedinet ptk_mlperf ptk_scaling)
foreach(feature ucx pmix zfp)
  target_link_libraries(ptk_cli PRIVATE $<TARGET_NAME_IF_EXISTS:ptk::${feature}_headers>)
endforeach()
list(JOIN PTK_ARCHITECTURES ", " architectures)
target_compile_definitions(ptk_cli PRIVATE PTK_VERSION="${PROJECT_VERSION}" PTK_TARGET="${PTK_TARGET}"
  PTK_PRESET="${PTK_PRESET}" PTK_ARCHITECTURES="${architectures}"
  PTK_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")

add_executable(partikern)
target_link_libraries(partikern PRIVATE ptk_cli ptk_backends)
target_link_options(ptk_cli INTERFACE LINKER:--build-id) # not the default of every compiler
if(PTK_INSTALL)
  include(manual/manual.cmake)
endif()
