#include "environment.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

outcome run_with(const char *settings, const char *command)
{
    enum { MOST = 8 };
    const char *names[MOST], *earlier[MOST];
    int count = 0;
    for (char *word = strtok((char *)test_text("%s", settings), " "); word; word = strtok(NULL, " "), count++) {
        assert_true(count < MOST);
        names[count] = strsep(&word, "=");
        const char *value = getenv(names[count]);
        earlier[count] = value ? test_text("%s", value) : NULL;
        setenv(names[count], word, 1);
    }
    const outcome got = RUN("%s", command);
    while (count-- > 0)
        assert_int_equal(earlier[count] ? setenv(names[count], earlier[count], 1) : unsetenv(names[count]), 0);
    return got;
}

/* The loader stops at the first file of the right name, even if it is no library. */
static const char *shadow_libraries(const char *const *files, const char *stand_in)
{
    const char *folder = test_scratch_folder();
    for (; *files; files++) {
        if (**files != '/')
            link_here(stand_in, test_text("%s/%s", folder, *files));
        else if (access(*files, F_OK) == 0)
            skip();
    }
    return test_text("LD_LIBRARY_PATH=%s:%s", folder, getenv("LD_LIBRARY_PATH"));
}

const char *without_libraries(const char *const *files)
{
    return shadow_libraries(files, "/dev/null");
}

const char *with_empty_libraries(const char *const *files)
{
    Dl_info c_library;
    assert_true(dladdr(stdin, &c_library));
    return shadow_libraries(files, c_library.dli_fname);
}
