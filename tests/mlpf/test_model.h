/* Models with random weights, and all that they compute from a batch. */
#pragma once

#include "mlpf/model.h"
#include "small_events.h"
#include "support/testing.h"

/* Settings are the members of a JSON object, with ' in the place of ". */
json_t *test_settings(const char *members);

/* Both networks in both dialects, with a live hash. Sizes are left to the test. */
enum { TEST_NETWORKS = 4 };
extern const char *const test_networks[TEST_NETWORKS];

/* On a device of its own. NULL `kernels` are the fastest. The weights depend on the settings alone. */
ptk_mlpf_model *test_model_open(const char *settings, const char *kernels, int threads);
/* `device` is as for --device. */
ptk_mlpf_model *test_model_open_on(const char *device, const char *settings);
void test_model_close(ptk_mlpf_model *model);

/* Preprocesses the event, appends it and releases it. */
void test_add_event(ptk_mlpf_batch *batch, const ptk_mlpf_model *model, ptk_event *event, int64_t pad_multiple);
/* Random events; an event's content follows from its length. */
ptk_mlpf_batch test_batch(const ptk_mlpf_model *model, const int *lengths, int count, int64_t pad_multiple);

/* The heads of a model for CLIC side by side: binary, class, momentum. */
enum { TEST_OUTPUTS = 2 + 6 + PTK_MOMENTUM_COLUMNS };

typedef struct test_results {
    int64_t rows, gradient_count;
    float *outputs; /* [rows, TEST_OUTPUTS] */
    float *gradients;
    ptk_loss loss;
} test_results;

/* Fails the test if a result is not finite. Releases the batch. */
test_results test_compute(ptk_mlpf_model *model, ptk_mlpf_batch batch);
void test_results_release(test_results *results);
/* Bit for bit. Releases `got`. */
void assert_same_results(test_results got, const test_results *want);
/* As the reference cases measure it: the largest difference over the largest wanted value. */
double test_error(const float *got, const float *want, int64_t count);
