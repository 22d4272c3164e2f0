# What the launchers share with the MPI provider, which is one of them.
add_library(ptk_launch_common STATIC cards.c environment.c guard.c)
target_link_libraries(ptk_launch_common PUBLIC ptk_provider_headers)

add_library(ptk_launch STATIC embedded.c launcher.c pmi1.c pmi1_wire.c)
target_link_libraries(ptk_launch PUBLIC ptk_mpi)
if(TARGET ptk::pmix_headers)
  target_sources(ptk_launch PRIVATE pmix.c)
  target_link_libraries(ptk_launch PRIVATE ptk::pmix_headers)
endif()
