/* Which MPI to load. One that does not fit the launcher may abort in MPI_Init, where no error can be returned. */
#include "collectives/mpi/provider.h"

#include "base/memory.h"
#include "collectives/launch/environment.h"
#include "collectives/mpi/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool open_mpi_fits(const ptk_environment *environment)
{
    return environment->has_pmix || !environment->is_launched;
}

static ptk_status check_fit(const ptk_mpi_library *library, const ptk_environment *environment)
{
    if (library->open_mpi_release > 0) {
        if (!open_mpi_fits(environment) || (environment->is_prrte && library->open_mpi_release < 5))
            return ptk_fail(PTK_ERR_UNSUPPORTED, "%s needs its own mpirun or `srun --mpi=pmix`", library->name);
    } else if (environment->has_pmix && !environment->has_pmi_socket && !environment->is_cray &&
               !dlsym(library->loaded, "PMIx_Init") && !getenv("I_MPI_PMI_LIBRARY")) {
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has no PMIx, and needs its own mpiexec or `srun --mpi=pmi2`",
                        library->name);
    }
    return PTK_OK;
}

/* Hydra lets a second client greet it on the same socket. Slurm does not answer. */
static ptk_status check_pmi_socket(const ptk_environment *environment)
{
    if (ptk_pmi_socket == PTK_PMI_UNUSED || (ptk_pmi_socket == PTK_PMI_OPEN && environment->is_hydra))
        return PTK_OK;
    return ptk_fail(PTK_ERR_UNSUPPORTED, "MPI cannot start under this launcher once PMI-1 has been used. Set "
                                         "PTK_PROVIDER=mpi, which starts MPI first");
}

/* The program's own comes through its global symbols if it can, so that tools which wrap MPI see our calls. */
static void adopt_loaded(void)
{
    ptk_mpi_library found;
    void *loaded = dlsym(RTLD_DEFAULT, "MPI_Initialized") ? dlopen(NULL, RTLD_LAZY) : NULL;
    for (const ptk_mpi_abi *const *abi = ptk_mpi_abis; *abi; abi++)
        for (const char *const *file = (*abi)->files; *file && !loaded; file++)
            loaded = dlopen(*file, RTLD_LAZY | RTLD_NOLOAD);
    if (loaded && ptk_mpi_bind(loaded, "the program's MPI", &found) == PTK_OK)
        ptk_mpi = found;
}

static ptk_status load_file(const char *file, const ptk_environment *environment)
{
    ptk_mpi_library found;
    void *loaded = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!loaded)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s", dlerror());
    ptk_status status = ptk_mpi_bind(loaded, file, &found);
    if (status == PTK_OK)
        status = check_fit(&found, environment);
    if (status != PTK_OK) {
        dlclose(loaded);
        return status;
    }
    dlopen(file, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL); /* its plug-ins may count on its symbols */
    ptk_mpi = found;
    return PTK_OK;
}

/* With no folder, wherever the loader finds one. `reason` keeps why the first that exists was of no use. */
static bool load_from(const char *folder, const ptk_environment *environment, char reason[PTK_MESSAGE_SIZE])
{
    const ptk_mpi_abi *const families[] = {&ptk_open_mpi_abi, &ptk_mpich_abi, &ptk_standard_mpi_abi, NULL};
    for (const ptk_mpi_abi *const *abi = families + !open_mpi_fits(environment); *abi; abi++)
        for (const char *const *file = (*abi)->files; *file; file++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s%s%s", folder ? folder : "", folder ? "/" : "", *file);
            if (folder && access(path, F_OK) != 0)
                continue;
            if (load_file(path, environment) == PTK_OK)
                return true;
            if (folder && !reason[0])
                snprintf(reason, PTK_MESSAGE_SIZE, " (%s)", ptk_error_message());
        }
    return false;
}

/* The folders of LD_LIBRARY_PATH, of our RUNPATH and of the system, in the loader's order; or NULL. */
static Dl_serinfo *list_folders(void)
{
    Dl_info symbol;
    Dl_serinfo size, *folders;
    void *self; /* glibc's handles are its link maps */
    if (!dladdr1(&lock, &symbol, &self, RTLD_DL_LINKMAP) || dlinfo(self, RTLD_DI_SERINFOSIZE, &size) != 0 ||
        !(folders = ptk_allocate(1, size.dls_size + sizeof size)))
        return NULL;
    *folders = size;
    if (dlinfo(self, RTLD_DI_SERINFO, folders) != 0)
        folders->dls_cnt = 0;
    return folders;
}

/* Folder by folder, since the MPI of an environment module must win over the system's whatever their names. */
static ptk_status search(const ptk_environment *environment)
{
    char reason[PTK_MESSAGE_SIZE] = "";
    bool is_found = false;
    Dl_serinfo *folders = list_folders();
    const Dl_serpath *paths = folders ? folders->dls_serpath : NULL;
    for (unsigned i = 0; folders && i < folders->dls_cnt && !is_found; i++)
        is_found = load_from(paths[i].dls_name, environment, reason);
    free(folders);
    if (is_found || load_from(NULL, environment, reason))
        return PTK_OK;
    return ptk_fail(PTK_ERR_UNSUPPORTED,
                    "found no MPI that fits the launcher%s. Load its module, add its folder to LD_LIBRARY_PATH, or "
                    "name its library in PTK_MPI_LIBRARY",
                    reason);
}

static ptk_mpi_stage read_stage(void)
{
    int is_started = 0, is_finalised = 0;
    if (ptk_mpi.abi) {
        ptk_mpi.Initialized(&is_started);
        ptk_mpi.Finalized(&is_finalised);
    }
    return is_finalised ? PTK_MPI_FINALISED : is_started ? PTK_MPI_RUNNING : PTK_MPI_UNSTARTED;
}

static const char *named_file(void)
{
    const char *file = getenv("PTK_MPI_LIBRARY");
    return file && *file ? file : NULL;
}

/* A second MPI cannot start beside one that has, so that one wins even over PTK_MPI_LIBRARY. */
static ptk_mpi_stage look(void)
{
    if (!ptk_mpi.abi) {
        adopt_loaded();
        if (named_file() && read_stage() == PTK_MPI_UNSTARTED)
            ptk_mpi.abi = NULL;
    }
    return read_stage();
}

static ptk_status load(void)
{
    const ptk_environment environment = ptk_read_environment();
    const ptk_mpi_stage stage = look();
    if (stage == PTK_MPI_RUNNING)
        return PTK_OK;
    if (stage == PTK_MPI_FINALISED)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "MPI has been finalised, and cannot start twice in a process");
    PTK_TRY(check_pmi_socket(&environment));
    if (ptk_mpi.abi)
        return check_fit(&ptk_mpi, &environment);
    const char *file = named_file();
    if (!file)
        return search(&environment);
    const ptk_status status = load_file(file, &environment);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "PTK_MPI_LIBRARY");
}

ptk_status ptk_mpi_load(void)
{
    pthread_mutex_lock(&lock);
    const ptk_status status = load();
    pthread_mutex_unlock(&lock);
    return status;
}

ptk_status ptk_mpi_load_in_place_of_tcp(void)
{
    PTK_TRY(ptk_mpi_load());
    const bool is_affected = strstr(ptk_mpi.name, "MPICH Version: 4.0") || strstr(ptk_mpi.name, "MPICH Version: 4.1");
    if (is_affected && dlsym(ptk_mpi.loaded, "ucp_worker_progress"))
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s runs on UCX too, and its MPI_Finalize hangs on TCP", ptk_mpi.name);
    return PTK_OK;
}

ptk_mpi_stage ptk_mpi_stage_now(void)
{
    pthread_mutex_lock(&lock);
    const ptk_mpi_stage stage = look();
    pthread_mutex_unlock(&lock);
    return stage;
}

const char *ptk_mpi_name(void)
{
    return ptk_mpi.name;
}
