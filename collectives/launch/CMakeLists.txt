# The MPI provider is a launcher too. This is what lies below it.
add_library(ptk_launch_common STATIC cards.c environment.c guard.c)
target_link_libraries(ptk_launch_common PUBLIC ptk_provider_headers)
if(TARGET ptk::pmix_headers)
  target_sources(ptk_launch_common PRIVATE pmix.c)
  target_link_libraries(ptk_launch_common PUBLIC ptk::pmix_headers)
endif()

add_library(ptk_launch STATIC embedded.c launcher.c pmi1.c pmi1_wire.c)
target_link_libraries(ptk_launch PUBLIC ptk_mpi)
