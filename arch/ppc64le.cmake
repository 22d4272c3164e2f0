# POWER9 and later.
set(vector_sets vsx)
set(vsx_options -mcpu=power9 $<$<C_COMPILER_ID:Clang>:-Wno-deprecated-altivec-src-compat>)
