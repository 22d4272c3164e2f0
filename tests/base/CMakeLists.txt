ptk_add_test(random)
ptk_add_test(spelling)
ptk_add_test(status)
