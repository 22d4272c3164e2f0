add_library(ptk_provider_headers INTERFACE)
ptk_export_headers(ptk_provider_headers collectives INTERFACE)
target_link_libraries(ptk_provider_headers INTERFACE ptk_base)

add_subdirectory(launch)
add_subdirectory(mpi)

# Apart from the engine, so that a simulator needs nothing else.
add_library(ptk_schedule STATIC
  schedule/butterfly.c schedule/choice.c schedule/topology.c schedule/phases.c schedule/ring.c schedule/schedule.c
  schedule/trees.c)
target_link_libraries(ptk_schedule PUBLIC ptk_provider_headers)

add_library(ptk_collectives STATIC
  variables.c
  data/space.c data/wire.c data/zfp.c
  engine/arguments.c engine/card.c engine/comm.c engine/courier.c engine/device_offload.c engine/memory.c
  engine/message.c engine/plan.c engine/progress.c engine/request.c engine/running.c engine/signature.c
  engine/stages.c engine/startup.c engine/tools.c engine/wireup.c
  node/board.c node/doorbell.c node/segment.c node/sharing.c
  transport/locked_memory.c
  transport/loopback.c
  watch/post.c watch/verdict.c watch/watch.c)
target_link_libraries(ptk_collectives
  PUBLIC ptk_launch ptk_ops ptk_schedule
  PRIVATE $<TARGET_NAME_IF_EXISTS:ptk::ucx_headers> $<TARGET_NAME_IF_EXISTS:ptk::zfp_headers>)
if(TARGET ptk::ucx_headers)
  target_sources(ptk_collectives PRIVATE transport/ucx_messages.c transport/ucx_rendezvous.c transport/ucx_worker.c)
else()
  target_sources(ptk_collectives PRIVATE transport/ucx_absent.c)
endif()
