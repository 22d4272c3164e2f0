add_library(ptk_mpi STATIC abi.c choice.c gate.c launcher.c library.c messages.c offload.c session.c transport.c)
target_link_libraries(ptk_mpi PUBLIC ptk_launch_common)
