add_library(ptk_toy_survey STATIC survey.c)
target_link_libraries(ptk_toy_survey PUBLIC ptk_support ptk_mlpf_toy ptk_mlpf_jets)

ptk_add_test(jets USES ptk_mlpf_jets)
ptk_add_test(tiling USES ptk_mlpf_jets)
ptk_add_test(seeding USES ptk_mlpf_toy LABELS threads)
ptk_add_test(events USES ptk_mlpf_toy ptk_mlpf_jets)
ptk_add_test(baseline USES ptk_mlpf_toy)
ptk_add_test(physics USES ptk_toy_survey)

# Prints the figures of docs/toy-events.md. It is no test: it asserts nothing and measures time.
add_executable(toy_figures figures.c)
target_link_libraries(toy_figures PRIVATE ptk_toy_survey)
set_target_properties(toy_figures PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
