# Intel's Ponte Vecchio. The SPIR-V also suits other GPUs of Intel's that have float64, without their matrix engines.
set(PTK_ARCHITECTURES pvc)
set(PTK_ARCH_DEFINITIONS PTK_LANES=16)
set(PTK_IMAGES items groups fp32 bf16 fp16)
set(PTK_TILE_FP32 simt/kernels/tile_fma.h)
set(PTK_TILE_16_BIT simt/kernels/tile_fma.h)
# For the driver's compiler. An arena may pass 4 GB, and the collectives' results must have the host's bits.
set(PTK_BUILD_FLAGS "-ze-opt-greater-than-4GB-buffer-required -ze-fp32-correctly-rounded-divide-sqrt" CACHE INTERNAL "")
set(PTK_TILE_BUILD_FLAGS "${PTK_BUILD_FLAGS} -ze-opt-large-register-file" CACHE INTERNAL "")
