# ptk_backends_emulated is ptk_backends with AVX-512 built over SIMDe, so that any AVX2 machine can test those kernels.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  return()
endif()

set(header ${CMAKE_CURRENT_SOURCE_DIR}/intrinsics.h)
# Vectors of 64 bytes cross no interface between differently compiled files, so their ABI does not matter.
set(options -mavx2 -mfma -mf16c -Wno-psabi)

find_path(PTK_simde_INCLUDE_DIR simde/x86/avx512/dpbf16.h)
if(PTK_simde_INCLUDE_DIR AND NOT PTK_SIMDE_WORKS)
  include(CheckCSourceCompiles)
  list(JOIN options " " CMAKE_REQUIRED_FLAGS)
  set(CMAKE_REQUIRED_INCLUDES ${PTK_simde_INCLUDE_DIR})
  unset(PTK_SIMDE_WORKS CACHE) # a failure is not final: the package may have been upgraded since
  check_c_source_compiles("#include \"${header}\"\nint main(void) { return 0; }" PTK_SIMDE_WORKS)
endif()

if(NOT PTK_SIMDE_WORKS)
  set(problem "SIMDe 0.7.4 or later was not found (Debian: libsimde-dev)")
  if("$ENV{CI}" STREQUAL "true")
    message(FATAL_ERROR "${problem}, and CI must test the AVX-512 kernels")
  endif()
  message(STATUS "${problem}, so the emulated AVX-512 tests are left out")
  return()
endif()

include_directories(SYSTEM ${PTK_simde_INCLUDE_DIR})
# -O1 keeps the build short.
ptk_add_backends(ptk_backends_emulated ${options} -O1 "-DPTK_INTRINSICS_HEADER=\"${header}\"")
