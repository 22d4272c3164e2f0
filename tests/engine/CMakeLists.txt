ptk_add_test(verdict USES ptk_collectives)
