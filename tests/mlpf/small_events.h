/* Random events with CLIC's columns and no physics. They cost next to nothing, and do not change with the toy. */
#pragma once

#include "mlpf/data/event.h"

ptk_status test_draw_event(ptk_event *event, int64_t elements, uint64_t seed);
/* A TFDS directory of events with 0 to 9 elements. The test split has a tenth of the events and shards. */
ptk_status test_write_small_events(const char *folder, int64_t events, int64_t shards);
