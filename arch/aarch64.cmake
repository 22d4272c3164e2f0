# 64-bit Arm. SVE is 128 bits long on Grace, 256 on Graviton 3 and 512 on A64FX.
set(vector_sets neon)
foreach(bits 128 256 512)
  list(APPEND vector_sets sve${bits})
  set(sve${bits}_header sve.h)
  set(sve${bits}_options -march=armv8.2-a+sve -msve-vector-bits=${bits})
endforeach()
