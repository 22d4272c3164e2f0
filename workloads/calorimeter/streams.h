/* Events as a trigger farm takes them: each stream is a thread that fits one event at a time, and then takes the next
 * that no other has. So several are in flight, and a faster device gets more. */
#pragma once

#include "calorimeter/calorimeter.h"
#include "calorimeter/digis.h"

enum { PTK_MAX_STREAM_GROUPS = 2 };

typedef struct ptk_stream_group {
    ptk_calorimeter *calorimeter;
    int streams;
    int64_t events; /* that it took in the last run */
} ptk_stream_group;

/* Start from all zeros. */
typedef struct ptk_streams {
    const ptk_digis *digis;
    ptk_stream_group groups[PTK_MAX_STREAM_GROUPS];
    int group_count, count;
    struct ptk_stream *each;
} ptk_streams;

/* Adds `count` streams on options->device. All groups have the same digis, which must outlive them. */
ptk_status ptk_streams_add(ptk_streams *streams, const ptk_digis *digis, const ptk_calorimeter_options *options,
                           int count);
void ptk_streams_release(ptk_streams *streams);

/* Fits `events` from `first` on, with the calling thread as one of the streams. `hits` has room for their digis.
 * Without it the results are dropped, and the events may wrap round. Sets *digis to how many there were. */
ptk_status ptk_streams_run(ptk_streams *streams, int64_t first, int64_t events, ptk_calorimeter_hit *hits,
                           int64_t *digis);
