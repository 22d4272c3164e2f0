ptk_add_test(schedule SOURCES rehearsal.c USES ptk_schedule)
ptk_add_test(topology USES ptk_schedule)
