#include "cli/compare/report.h"
#include "targets.h"
#include "test_files.h"

ptk_status fuzz_result(ptk_bytes input)
{
    static const char *sound;
    if (!sound)
        sound = test_source_path("tests/cli/fixtures/v1/suite.json");
    const word_list paths = {.words = {fuzz_as_file(input), sound}, .count = 2};
    comparison runs = {0};
    ptk_byte_buffer page = {0};
    ptk_status status = load_comparison(&runs, &paths);
    if (status == PTK_OK)
        status = render_comparison(&page, &runs);
    ptk_byte_buffer_release(&page);
    release_comparison(&runs);
    return status;
}
