#include "mlpf/data/splits.h"

#include <string.h>

/* -1 if there is none. */
static int find_split(const ptk_dataset *dataset, const char *split)
{
    for (int i = 0; i < dataset->split_count; i++)
        if (strcmp(dataset->split_names[i], split) == 0)
            return i;
    return -1;
}

bool ptk_dataset_has_split(const ptk_dataset *dataset, const char *split)
{
    return find_split(dataset, split) >= 0;
}

ptk_status ptk_dataset_add_split(ptk_dataset *dataset, const char *split)
{
    const size_t size = strlen(split) + 1;
    if (dataset->split_count == PTK_MAX_SPLITS || size > PTK_SPLIT_NAME_SIZE)
        return ptk_fail(PTK_ERR_INPUT,
                        "%s has more than %d splits, or one whose name has more than %d bytes; remove those that you "
                        "do not need from its description",
                        dataset->name, PTK_MAX_SPLITS, PTK_SPLIT_NAME_SIZE - 1);
    memcpy(dataset->split_names[dataset->split_count++], split, size);
    return PTK_OK;
}

ptk_status ptk_dataset_choose_split(ptk_dataset *dataset, const char *split)
{
    const char *wanted = split ? split : "train";
    dataset->split = !split && dataset->split_count == 1 ? 0 : find_split(dataset, wanted);
    if (dataset->split >= 0)
        return PTK_OK;
    ptk_set_message("%s has no split '%s'; choose one of:", dataset->name, wanted);
    for (int i = 0; i < dataset->split_count; i++)
        ptk_set_message("%s%s %s", ptk_error_message(), i > 0 ? "," : "", dataset->split_names[i]);
    return PTK_ERR_ARGUMENT;
}
