/* A run's folder: which files it has, and who may write to it. */
#pragma once

#include "io/safetensors.h"
#include "io/settings.h"
#include "train/crew.h"
#include "train/lock.h"

#include <limits.h>

#define PTK_RUN_DESCRIPTION "run.json"
#define PTK_RUN_WEIGHTS "weights.safetensors"
#define PTK_RUN_METRICS "metrics.jsonl"
#define PTK_RUN_MLLOG "mllog.txt"
#define PTK_RUN_TENSORBOARD "tensorboard"
#define PTK_RUN_CHECKPOINTS "checkpoints"
#define PTK_RUN_BEST PTK_RUN_CHECKPOINTS "/best.safetensors"

typedef struct ptk_path {
    char text[PATH_MAX];
} ptk_path;

/* Too long a path becomes an empty one, which nothing can open. */
ptk_path ptk_run_path(const char *folder, const char *name);
ptk_path ptk_run_checkpoint_path(const char *folder, int64_t step);
ptk_path ptk_folder_of(const char *file);
/* The same, but for a checkpoint the folder above. */
ptk_path ptk_run_folder_of(const char *file);
/* The latest checkpoint before `step`, or -1. */
ptk_status ptk_run_find_checkpoint(const char *folder, int64_t step, int64_t *out);
/* The same among those that can be listed. Not for choosing one to load. */
int64_t ptk_run_checkpoint_before(const char *folder, int64_t step);
/* Of the checkpoints up to `step`, keeps the last few. */
ptk_status ptk_run_prune(const char *folder, int64_t step, int64_t keep);

/* `path` is a run's folder, or a file of weights. */
ptk_status ptk_run_open_weights(const char *path, ptk_safetensors **out);

typedef enum ptk_run_mode {
    PTK_RUN_NEW,     /* the folder must be absent or empty */
    PTK_RUN_RESUME,  /* it may hold a run */
    PTK_RUN_REPLACE, /* the files of a run are removed from it */
} ptk_run_mode;

/* Fails if ptk_run_claim plainly would, for those who have long work to do before that. It changes no run. */
ptk_status ptk_run_check_claimable(const char *folder, ptk_run_mode mode);
/* Makes the folder, and locks it against other writers until ptk_run_unlock. On failure *lock is NULL. */
ptk_status ptk_run_claim(const char *folder, ptk_run_mode mode, ptk_run_lock **lock);

/* The description is an object with "workload", "preset", "data" and "settings". *out is NULL if the folder has none.
 */
ptk_status ptk_run_read_description(const char *folder, json_t **out);
/* A collective. Gives all ranks what the first one finds in its `folder`, which may be NULL. */
ptk_status ptk_run_share_description(ptk_crew *crew, const char *folder, json_t **out);
ptk_status ptk_run_write_description(const char *folder, const json_t *description);
/* Fails if `stored`, which may be NULL, describes a run of another workload. */
ptk_status ptk_run_check_workload(const char *folder, const json_t *stored, const char *workload);
/* Fails, naming the difference, unless a run described by `stored` can go on as `wanted`. */
ptk_status ptk_run_check_resumable(const char *folder, const json_t *stored, const json_t *wanted,
                                   const ptk_setting *const *tables);
