# NVIDIA Ampere and Ada. sm_89 runs sm_86's code. Tensor cores would round float32 to 11 bits, so it stays off them.
set(PTK_ARCHITECTURES sm_80 sm_86 CACHE STRING "What the device images are built for")
set(PTK_LEAST_CAPABILITY 80)
set(PTK_ARCH_DEFINITIONS PTK_LANES=32 PTK_ASYNC_COPIES)
set(PTK_IMAGES items groups fp32 bf16 fp16)
set(PTK_TILE_FP32 simt/kernels/tile_fma.h)
set(PTK_TILE_16_BIT cuda/tile_ampere.h)
