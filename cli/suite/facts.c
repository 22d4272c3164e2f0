#include "cli/suite/facts.h"

#include "backends/cpu/host.h"
#include "build_facts.h"
#include "commit.h"
#include "io/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#ifdef __x86_64__
#include <cpuid.h>

static bool is_under_qemu(void)
{
    unsigned highest, hypervisor[3];
    __cpuid(0x40000000, highest, hypervisor[0], hypervisor[1], hypervisor[2]);
    return memcmp(hypervisor, "TCGTCGTCGTCG", sizeof hypervisor) == 0;
}
#else
/* QEMU shows the real processor's description, and only that of an x86 has this line. */
static bool is_under_qemu(void)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[256];
    bool is_x86 = false;
    while (file && !is_x86 && fgets(line, sizeof line, file))
        is_x86 = strncmp(line, "cpuid level", strlen("cpuid level")) == 0;
    if (file)
        fclose(file);
    return is_x86;
}
#endif

bool is_emulated(const ptk_device *device)
{
    const char *marked = getenv("PTK_EMULATED");
    return (marked && *marked) || strstr(ptk_device_describe(device)->name, "(emulated)") || is_under_qemu();
}

/* The kernel's modules know the versions that sites quote. One that is part of Linux has that of Linux. */
static json_t *describe_driver(const ptk_device_info *info, const struct utsname *system)
{
    static const char *const MODULES[] = {"nvidia", "amdgpu", "i915", "xe", NULL};
    char path[64], version[128] = "";
    for (const char *const *module = MODULES; *module && !info->is_on_host && !*version; module++) {
        char number[64];
        snprintf(path, sizeof path, "/sys/module/%s/version", *module);
        FILE *file = fopen(path, "re");
        if (file && fscanf(file, "%63s", number) == 1)
            snprintf(version, sizeof version, "%s %s on ", *module, number);
        if (file)
            fclose(file);
    }
    char whole[512];
    snprintf(whole, sizeof whole, "%s%s%s%s %s", info->driver, *info->driver ? ", " : "", version, system->sysname,
             system->release);
    return ptk_json_name(whole);
}

json_t *describe_machine(const ptk_device *device)
{
    const ptk_device_info *info = ptk_device_describe(device);
    ptk_device_info host;
    struct utsname system = {0};
    ptk_describe_host(&host, 0);
    uname(&system);
    return json_pack("{s:s, s:o, s:s, s:b, s:i, s:I, s:o, s:o, s:s, s:o, s:o*}", "backend", info->backend, "name",
                     ptk_json_name(info->name), "kernels", info->kernels, "tuned", info->is_tuned, "threads",
                     info->threads, "memory_mb", (json_int_t)(info->memory_bytes / 1000000), "driver",
                     describe_driver(info, &system), "processor", ptk_json_name(host.name), "architecture",
                     system.machine, "host", ptk_json_name(system.nodename), "note",
                     *info->advice ? ptk_json_name(info->advice) : NULL);
}

json_t *describe_toolchain(void)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:s*, s:s*, s:s*}", "version", PTK_VERSION, "commit", PTK_COMMIT,
                     "preset", *PTK_PRESET ? PTK_PRESET : "cpu", "compiler", PTK_COMPILER, "flags",
                     ptk_json_name(PTK_FLAGS), "device_compiler", *PTK_DEVICE_COMPILER ? PTK_DEVICE_COMPILER : NULL,
                     "device_flags", *PTK_DEVICE_FLAGS ? PTK_DEVICE_FLAGS : NULL, "architectures",
                     *PTK_ARCHITECTURES ? PTK_ARCHITECTURES : NULL);
}
