/* On imitations of the system's files. */
#include "io/file.h"
#include "io/memory_limit.h"
#include "test_files.h"

static const char *root;

static void place(const char *path, const char *text)
{
    assert_ok(ptk_make_parent_folder(test_text("%s/%s", root, path)));
    test_write_text(test_text("%s/%s", root, path), text);
}

static void the_lowest_limit_above_the_process_counts(void **state)
{
    (void)state;
    root = test_scratch_folder();
    const double installed = ptk_read_memory_limit(root);
    assert_true(installed > 1e8);
    place("proc/self/cgroup", "0::/slurm/job_7/step_0/task_1\n");
    place("sys/fs/cgroup/slurm/job_7/step_0/task_1/memory.max", "max\n");
    place("sys/fs/cgroup/slurm/job_8/memory.max", "1000\n");
    assert_true(ptk_read_memory_limit(root) == installed);
    place("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "9000\n");
    place("sys/fs/cgroup/slurm/job_7/memory.max", "5000\n");
    assert_true(ptk_read_memory_limit(root) == 5000);
}

/* A container sees its own group at the top, under the name that the host has for it. */
static void version_1_and_containers_count_too(void **state)
{
    (void)state;
    root = test_scratch_folder();
    const double installed = ptk_read_memory_limit(root);
    place("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\nnonsense\n0::/\n");
    place("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000\n");
    place("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_true(ptk_read_memory_limit(root) == installed);
    place("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
    assert_true(ptk_read_memory_limit(root) == 7000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_limit_above_the_process_counts),
        cmocka_unit_test(version_1_and_containers_count_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
