add_library(ptk_test_queue STATIC test_queue.c)
target_link_libraries(ptk_test_queue PUBLIC ptk_graph ptk_backends ptk_deferred_backend ptk_support)
target_include_directories(ptk_test_queue PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

foreach(name arena graph parameters plan timetable)
  ptk_add_test(${name} USES ptk_test_queue)
endforeach()
ptk_add_test(chains USES ptk_test_queue LABELS threads)
