# NVIDIA Volta and Turing: tensor cores for fp16 only, and no asynchronous copies.
set(PTK_ARCHITECTURES sm_70 CACHE STRING "What the device images are built for")
set(PTK_LEAST_CAPABILITY 70)
set(PTK_ARCH_DEFINITIONS PTK_LANES=32)
set(PTK_IMAGES items groups fp32 fp16)
set(PTK_TILE_FP32 simt/kernels/tile_fma.h)
set(PTK_TILE_16_BIT cuda/tile_volta.h)
