/* What a job needs of /dev/shm, and leaves there. The program mounts one of its own, where it has the right to. */
#include "launch.h"

#include <dirent.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

static bool has_own_mounts;

static bool write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    fputs(text, file);
    return fclose(file) == 0;
}

static bool take_own_mounts(void)
{
    const char *user = test_text("%1$d %1$d 1", (int)geteuid()), *group = test_text("%1$d %1$d 1", (int)getegid());
    if (unshare(CLONE_NEWNS) != 0 &&
        !(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_file("/proc/self/setgroups", "deny") &&
          write_file("/proc/self/uid_map", user) && write_file("/proc/self/gid_map", group)))
        return false;
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static void mount_folder(const char *options)
{
    require_carrier(&forked_shm);
    if (!has_own_mounts || mount("tmpfs", "/dev/shm", "tmpfs", 0, options) != 0)
        skip();
}

static void assert_folder_is_empty(void)
{
    DIR *folder = opendir("/dev/shm");
    assert_non_null(folder);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (entry->d_name[0] != '.')
            test_fail("/dev/shm/%s is left", entry->d_name);
    closedir(folder);
}

static void nothing_is_left_even_by_a_killed_rank(void **state)
{
    (void)state;
    mount_folder("size=256m");
    run_job(&forked_shm, 3, "", "memory groups=4 paths=shared");
    assert_folder_is_empty();
    test_job job;
    start_checks(&job, &forked_shm, 3, "", "fault=kill:1");
    job_await_text(&job, PASSED_TEXT, 2);
    job_wait(&job);
    job_release(&job);
    assert_folder_is_empty();
}

static void allocate_too_much(ptk_comm_options options, const void *argument)
{
    (void)argument;
    ptk_comm *comm = NULL;
    void *memory = &comm;
    assert_ok(ptk_comm_create(&options, &comm));
    /* There is room for one rank's, but not for all. */
    assert_fails(ptk_comm_allocate(comm, 40 << 20, &memory), PTK_ERR_MEMORY, "/dev/shm");
    assert_contains(ptk_error_message(), "--shm-size");
    assert_null(memory);
    check_memory(comm, "");
    ptk_comm_destroy(comm);
}

static void memory_that_does_not_fit_is_refused_on_all_ranks(void **state)
{
    (void)state;
    mount_folder("size=64m");
    run_forked_ranks(3, "", allocate_too_much, NULL);
    assert_folder_is_empty();
}

/* UCX keeps to System V's segments here, so that the shortage is ours to report. */
static void a_tiny_folder_is_named_with_a_remedy_that_works(void **state)
{
    (void)state;
    mount_folder("size=16k");
    assert_refuses_to_start(&forked_shm, 3, "UCX_TLS=sysv,self", "/dev/shm");
    run_job(&forked_shm, 3, "UCX_TLS=sysv,self PTK_SHARED_MEMORY=no", "small=20 memory");
    assert_folder_is_empty();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_left_even_by_a_killed_rank),
        cmocka_unit_test(memory_that_does_not_fit_is_refused_on_all_ranks),
        cmocka_unit_test(a_tiny_folder_is_named_with_a_remedy_that_works),
    };
    has_own_mounts = take_own_mounts();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
