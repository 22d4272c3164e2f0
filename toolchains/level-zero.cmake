# Intel's Data Center GPU Max. It needs oneAPI's compiler, or a Clang with its llvm-spirv, and Level Zero's header.
set(PTK_PRESET level-zero)
set(PTK_TARGET level_zero CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/../arch/pvc.cmake)
