ptk_add_test(verdict USES ptk_collectives)
if(TARGET ptk::ucx_headers)
  ptk_add_test(direct_device USES ptk_library ptk_deferred_backend ptk_ranks ptk_serial)
endif()
