add_library(ptk_deferred_backend STATIC backlog.c deferred_backend.c deferred_recording.c)
target_link_libraries(ptk_deferred_backend PUBLIC ptk_hal PRIVATE ptk_backends)
target_include_directories(ptk_deferred_backend PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

add_library(ptk_hal_fixture STATIC hal_contract.c hal_fixture.c)
target_link_libraries(ptk_hal_fixture PUBLIC ptk_ops ptk_support)
target_include_directories(ptk_hal_fixture PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

ptk_add_test(deferred_backend USES ptk_hal_fixture ptk_backends ptk_deferred_backend)
ptk_add_test(hal USES ptk_hal_fixture ptk_backends ptk_deferred_backend LABELS threads)
ptk_add_test(pool USES ptk_backends LABELS threads)
ptk_add_test(registry USES ptk_backends)
ptk_add_test(memo USES ptk_backends LABELS threads)
ptk_add_test(windows USES ptk_backends LABELS threads)
