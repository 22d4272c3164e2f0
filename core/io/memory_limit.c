#include "io/memory_limit.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Without a limit the file is missing, or has the word "max". */
static double read_limit(const char *path)
{
    char text[32];
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    const double bytes = strtod(fgets(text, sizeof text, file) ? text : "", NULL);
    fclose(file);
    return bytes > 0 ? bytes : INFINITY;
}

/* A group is also bound by all above it. This cuts `group` short. */
static double read_lowest_limit(const char *root, const char *mount, char *group, const char *name)
{
    for (double lowest = INFINITY;;) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%s%s/%s", root, mount, group, name);
        lowest = fmin(lowest, read_limit(path));
        char *slash = strrchr(group, '/');
        if (!slash)
            return lowest;
        *slash = 0;
    }
}

double ptk_read_memory_limit(const char *root)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return bytes;
    while (fgets(line, sizeof line, groups)) { /* number:controllers:group */
        line[strcspn(line, "\n")] = 0;
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = 0;
        if (!*controllers)
            bytes = fmin(bytes, read_lowest_limit(root, "/sys/fs/cgroup", group, "memory.max"));
        else if (strstr(controllers, "memory"))
            bytes = fmin(bytes, read_lowest_limit(root, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
    fclose(groups);
    return bytes;
}
