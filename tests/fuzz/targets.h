/* Each target passes arbitrary bytes through one reader, and touches all that the reader returns. */
#pragma once

#include "base/status.h"
#include "io/bytes.h"

/* The widths of the events in seeds, as small as MLPF allows. */
enum { FUZZ_FEATURES = 6, FUZZ_PARTICLE_COLUMNS = 7 };
enum { FUZZ_POSTSCRIPT_BYTES = 128 };

typedef ptk_status fuzz_target(ptk_bytes input);

fuzz_target fuzz_json, fuzz_safetensors, fuzz_tf_example;
/* The input is a file without the padding on which changes would be wasted: FUZZ_POSTSCRIPT_BYTES of its last block,
 * then what precedes that block. */
fuzz_target fuzz_array_record;
/* The input is dataset_info.json, a NUL, and features.json. The shards are those of fuzz_dataset_folder(). */
fuzz_target fuzz_tfds;
/* The input is a shard without its folder. Its checksums are put right first. */
fuzz_target fuzz_tfrecord;
/* The input is a file, whose columns or whose events are read. */
fuzz_target fuzz_parquet, fuzz_parquet_events;
/* The input is a file of predictions for CLIC, which is taken as far as its figures. */
fuzz_target fuzz_predictions;
/* The input is upstream's model_kwargs.pkl, or a checkpoint, which is taken as far as its settings. */
fuzz_target fuzz_pickle, fuzz_torch;
/* The input is a result of `bench suite`, which is the baseline in a report on a sound one. */
fuzz_target fuzz_result;
/* The input is a file of either calorimeter's digis, which are fitted in every configuration. */
fuzz_target fuzz_digis;
/* The input is a file of jets' scores, or a case with JEDI-net's weights and jets. */
fuzz_target fuzz_jets;
/* The input is any file that a simulator reads. A workflow is also run. */
fuzz_target fuzz_workflow;
/* The input is a log of MLPerf, which is checked and scored. */
fuzz_target fuzz_log;
/* The input is a tar archive, perhaps packed. */
fuzz_target fuzz_archive;

/* Writes the input to a scratch file, the same in each call, and gives its path. */
const char *fuzz_as_file(ptk_bytes input);
/* A small dataset, written on the first call. */
const char *fuzz_dataset_folder(void);
