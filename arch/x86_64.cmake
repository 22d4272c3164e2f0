# The sets of vector kernels for a kind of processor, from slowest to fastest. Each has <set>_options and, unless it is
# named like the set, a <set>_header in backends/cpu/isa. backends/cpu/isa.c picks one at run time.
set(vector_sets avx2 avx512 avx512bf16)
set(avx2_options -mavx2 -mfma -mf16c)
set(avx512_options ${avx2_options} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
set(avx512bf16_options ${avx512_options} -mavx512bf16 -mavx512vnni)
