add_subdirectory(ranks)
add_subdirectory(serial)

ptk_add_test(serial USES ptk_ranks ptk_serial ptk_ops)
