#include "workspace.h"

#include "small_events.h"

#include <unistd.h>

int enter_workspace(void **state)
{
    (void)state;
    assert_int_equal(chdir(test_scratch_folder()), 0);
    assert_ok(test_write_small_events("events", 30, 3));
    test_write_text("small.json", "{\"embedding_dim\": 4, \"width\": 4, \"num_heads\": 1, \"num_convs\": 1,"
                                  " \"task_queries\": false, \"num_steps\": 4, \"batch_size\": 4, \"lr\": 0.01}");
    return 0;
}

void link_here(const char *path, const char *name)
{
    assert_int_equal(symlink(path, name), 0);
}
