#include "calorimeter/verify.h"
#include "targets.h"

enum { MOST_DIGIS = 32 };

ptk_status fuzz_digis(ptk_bytes input)
{
    ptk_safetensors *file;
    ptk_digis d;
    ptk_tensor_list results = {0};
    PTK_TRY(ptk_safetensors_open(fuzz_as_file(input), &file));
    ptk_status status = ptk_read_digis(file, ptk_safetensors_find(file, "cond.endcap") ? &ptk_ecal : &ptk_hcal, &d);
    if (status == PTK_OK && d.count <= MOST_DIGIS)
        status = ptk_calorimeter_verify_compute(&d, NULL, &results);
    ptk_tensor_list_release(&results);
    ptk_safetensors_close(file);
    return status;
}
