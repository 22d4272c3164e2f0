#include "base/arithmetic.h"
#include "cli/output.h"
#include "cli/tagging.h"

static ptk_status describe_jets(const context *c, ptk_jet_set *jets, int64_t count)
{
    int64_t particles = 0, by_class[PTK_MOST_JET_CLASSES] = {0};
    double sums[PTK_MOST_JET_FEATURES] = {0};
    for (int64_t index = 0; index < count; index++) {
        ptk_labelled_jet jet;
        PTK_TRY(ptk_jet_set_read(jets, index, &jet));
        particles += jet.count;
        by_class[jet.label]++;
        for (int64_t i = 0; i < jet.count * jets->features; i++)
            sums[i % jets->features] += jet.particles[i];
    }
    json_t *classes = json_object(), *listed_sums = json_array();
    const int64_t class_count = ptk_max(jets->classes, PTK_JET_CLASSES);
    for (int number = 0; number < class_count; number++)
        ptk_json_put(&classes, ptk_name_jet_class(class_count, number).text, json_integer(by_class[number]));
    for (int64_t f = 0; f < jets->features; f++)
        ptk_json_append(&listed_sums, ptk_json_number(sums[f]));
    return print_result(c, json_pack("{s:o, s:s, s:i, s:I, s:I, s:I, s:I, s:o, s:o}", "name", ptk_json_name(jets->name),
                                     "split", jets->split, "files", jets->file_count, "jets_in_split",
                                     (json_int_t)jets->count, "jets", (json_int_t)count, "slots",
                                     (json_int_t)jets->slots, "particles", (json_int_t)particles, "jets_by_class",
                                     classes, "feature_sums", listed_sums));
}

ptk_status inspect_jets(const context *c, const char *path, const char *split, int64_t limit)
{
    ptk_jet_set jets;
    ptk_status status = ptk_jet_set_open(&jets, path, split);
    if (status == PTK_OK)
        status = describe_jets(c, &jets, ptk_min(limit, jets.count));
    ptk_jet_set_close(&jets);
    return status;
}
