# AMD CDNA 2. Its matrix cores also multiply float32 in full.
set(PTK_ARCHITECTURES gfx90a CACHE STRING "What the device images are built for")
set(PTK_ARCH_DEFINITIONS PTK_LANES=64 PTK_NO_MATH_LIBRARY)
set(PTK_IMAGES items groups fp32 bf16 fp16)
set(PTK_TILE_FP32 hip/tile_mfma.h)
set(PTK_TILE_16_BIT hip/tile_mfma.h)
