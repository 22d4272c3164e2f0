#include "mlpf/data/location.h"

#include "base/memory.h"
#include "io/file.h"
#include "io/folder.h"
#include "io/tfds_folder.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define FROM_PICKLES "tfds build mlpf/heptfds/cms_pf/SAMPLE --config 1 --manual_dir FOLDER"

static bool is_pickle(const char *path)
{
    return ptk_path_ends_with(path, ".pkl") || ptk_path_ends_with(path, ".pkl.bz2");
}

static ptk_status refuse_unconverted(const char *path)
{
    if (ptk_path_ends_with(path, ".root"))
        return ptk_fail(PTK_ERR_INPUT,
                        "%s is a ROOT file, which upstream's scripts (github.com/jpata/particleflow) must convert "
                        "first. For EDM4hep, run `python mlpf/data/key4hep/postprocessing.py --input FILE --outpath "
                        "FOLDER --detector clic|cld`, and name the Parquet file that it writes. For a CMS ntuple, run "
                        "`python mlpf/data/cms/postprocessing2.py --input FILE --outpath FOLDER` and `" FROM_PICKLES
                        "`, and name the TFDS dataset",
                        path);
    if (is_pickle(path))
        return ptk_fail(PTK_ERR_INPUT,
                        "%s is a Python pickle, which is not read as events. Convert it with upstream's `" FROM_PICKLES
                        "` (github.com/jpata/particleflow), and name the TFDS dataset",
                        path);
    return PTK_OK;
}

/* A folder is refused if it holds such files and nothing else. */
static ptk_status refuse_unconverted_folder(const char *path)
{
    ptk_folder folder = ptk_folder_open(path);
    ptk_status status = PTK_OK;
    for (const char *name; (name = ptk_folder_next(&folder));) {
        char file[PATH_MAX + NAME_MAX + 1];
        snprintf(file, sizeof file, "%s/%s", path, name);
        if (*name != '.' && (status = refuse_unconverted(file)) == PTK_OK)
            break;
    }
    ptk_folder_close(&folder);
    return status;
}

/* The colon before the version, or NULL. */
static const char *find_version(const char *location)
{
    const char *colon = strrchr(location, ':');
    return colon && !strchr(colon, '/') ? colon : NULL;
}

/* Sets *out if `location` is in `folder`, as it is written or with its version as one more level. `folder` is empty
 * or ends with a slash. */
static ptk_status look_in(const char *folder, const char *location, char **out)
{
    char *path;
    PTK_TRY(ptk_format(&path, "%s%s", folder, location));
    if (!ptk_path_exists(path) && find_version(location))
        *strrchr(path, ':') = '/';
    if (ptk_path_exists(path))
        *out = path;
    else
        free(path);
    return PTK_OK;
}

static ptk_status fail_absent(const char *location, const char *data_dir)
{
    char same_name[PATH_MAX], *only;
    snprintf(same_name, sizeof same_name, "%s/%.*s", data_dir, (int)strcspn(location, "/:"), location);
    const ptk_status listed = ptk_tfds_find_folder(ptk_is_folder(same_name) ? same_name : data_dir, &only);
    if (listed == PTK_OK)
        ptk_set_message("download it, or name %s", only);
    free(only);
    return ptk_fail_within(PTK_ERR_INPUT, "there is no dataset %s in %s", location, data_dir);
}

/* Upstream's download has a folder for each detector, and the names begin with the detector's. */
static ptk_status look_in_data_dir(const char *location, const char *data_dir, char **out)
{
    if (!ptk_is_folder(data_dir))
        return ptk_fail(PTK_ERR_INPUT, "--data-dir %s is not a folder. Name the one that holds the datasets", data_dir);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/", data_dir);
    PTK_TRY(look_in(folder, location, out));
    snprintf(folder, sizeof folder, "%s/%.*s/", data_dir, (int)strcspn(location, "_/:"), location);
    return *out ? PTK_OK : look_in(folder, location, out);
}

ptk_status ptk_look_for_dataset(const char *location, const char *data_dir, char **out)
{
    *out = NULL;
    if (data_dir && *location != '/')
        PTK_TRY(look_in_data_dir(location, data_dir, out));
    return *out ? PTK_OK : look_in("", location, out);
}

static ptk_status find(const char *location, const char *data_dir, char **out)
{
    PTK_TRY(ptk_look_for_dataset(location, data_dir, out));
    if (*out)
        return PTK_OK;
    if (data_dir && *location != '/')
        return fail_absent(location, data_dir);
    if (find_version(location) && *location != '/')
        return ptk_fail(PTK_ERR_INPUT, "there is no dataset %s here. Give the folder that holds it as --data-dir",
                        location);
    return ptk_format(out, "%s", location); /* Its reader says why it cannot be opened. */
}

ptk_status ptk_locate_dataset(const char *location, const char *data_dir, char **out)
{
    *out = NULL;
    PTK_TRY(find(location, data_dir, out));
    const ptk_status status = ptk_is_folder(*out) ? refuse_unconverted_folder(*out) : refuse_unconverted(*out);
    if (status != PTK_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}
