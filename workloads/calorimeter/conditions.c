#include "calorimeter/conditions.h"

#include <inttypes.h>
#include <string.h>

const ptk_calorimeter_kind *ptk_find_calorimeter(const char *name)
{
    return strcmp(name, ptk_ecal.name) == 0 ? &ptk_ecal : strcmp(name, ptk_hcal.name) == 0 ? &ptk_hcal : NULL;
}

ptk_stored_tensor ptk_describe_array(const ptk_condition_array *array, const ptk_conditions *conditions)
{
    const int64_t rows = array->rows == PTK_BY_CHANNEL ? conditions->any.channels
                         : array->rows == PTK_BY_SHAPE ? conditions->hcal.shapes
                                                       : 2;
    ptk_stored_tensor tensor = {array->name, array->dtype, 1 + (array->dims[0] > 0) + (array->dims[1] > 0),
                                .dims = {rows, array->dims[0], array->dims[1]}};
    memcpy(&tensor.data, (const char *)conditions + array->offset, sizeof tensor.data);
    return tensor;
}

void ptk_set_array(const ptk_condition_array *array, ptk_conditions *conditions, const void *data)
{
    memcpy((char *)conditions + array->offset, &data, sizeof data);
}

static ptk_status check_array(const ptk_condition_array *array, const ptk_conditions *conditions)
{
    static const char *const ROW_NAMES[] = {
        [PTK_BY_CHANNEL] = "channel", [PTK_BY_SHAPE] = "shape", [PTK_BY_BARREL_AND_ENDCAP] = "row"};
    const ptk_stored_tensor tensor = ptk_describe_array(array, conditions);
    if (!tensor.data)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s is missing, for every %s", array->name, ROW_NAMES[array->rows]);
    const int64_t count = ptk_stored_count(&tensor), width = count / tensor.dims[0];
    const bool is_single = strcmp(array->dtype, "F32") == 0, is_double = strcmp(array->dtype, "F64") == 0;
    for (int64_t at = 0; at < count; at++) {
        const double value = is_single   ? ((const float *)tensor.data)[at]
                             : is_double ? ((const double *)tensor.data)[at]
                                         : ((const uint8_t *)tensor.data)[at];
        if (!(value >= array->least && value <= array->most))
            return ptk_fail(PTK_ERR_ARGUMENT, "%s of %s %" PRId64 " has %g in entry %" PRId64 ", expected %g to %g",
                            array->name, ROW_NAMES[array->rows], at / width, value, at % width, array->least,
                            array->most);
    }
    return PTK_OK;
}

ptk_status ptk_check_conditions(const ptk_calorimeter_kind *kind, const ptk_conditions *conditions)
{
    if (conditions->any.channels < 1 || conditions->any.channels > PTK_MAX_CHANNELS)
        return ptk_fail(PTK_ERR_ARGUMENT, "the conditions have %" PRId64 " channels, expected 1 to %d",
                        conditions->any.channels, PTK_MAX_CHANNELS);
    if (kind == &ptk_hcal && (conditions->hcal.shapes < 1 || conditions->hcal.shapes > PTK_MAX_SHAPES))
        return ptk_fail(PTK_ERR_ARGUMENT, "the conditions have %" PRId64 " shapes, expected 1 to %d",
                        conditions->hcal.shapes, PTK_MAX_SHAPES);
    for (const ptk_condition_array *array = kind->arrays; array->name; array++)
        PTK_TRY(check_array(array, conditions));
    return kind->check(conditions);
}

ptk_status ptk_check_channels(const int32_t *channels, int64_t count, int64_t known)
{
    for (int64_t digi = 0; digi < count; digi++)
        if (channels[digi] < 0 || channels[digi] >= known)
            return ptk_fail(PTK_ERR_ARGUMENT,
                            "digi %" PRId64 " is of channel %" PRId32
                            ", but the conditions have channels 0 to %" PRId64,
                            digi, channels[digi], known - 1);
    return PTK_OK;
}
