ptk_add_test(compliance USES ptk_mlperf ptk_test_files)
ptk_add_test(score USES ptk_mlperf ptk_test_files)
