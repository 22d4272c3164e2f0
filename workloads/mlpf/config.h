/* MLPF's architecture and the way it is run, under upstream's names. docs/training.md explains each setting. */
#pragma once

#include "io/settings.h"
#include "mlpf/data/dataset.h"
#include "mlpf/dialect.h"
#include "ops/events/rules.h"
#include "train/calibration.h"

enum { PTK_CONV_ATTENTION, PTK_CONV_GNN_LSH };
enum { PTK_ENCODING_SPLIT, PTK_ENCODING_JOINT };
enum { PTK_REPRESENTATION_LAST, PTK_REPRESENTATION_CONCAT };
enum { PTK_BIN_KERNEL_GAUSSIAN, PTK_BIN_KERNEL_ATTENTION };
enum {
    PTK_MODE_DIRECT,
    PTK_MODE_ADDITIVE,
    PTK_MODE_MULTIPLICATIVE,
    PTK_MODE_LINEAR,
    PTK_MODE_DIRECT_BY_TYPE,
    PTK_MODE_LINEAR_BY_TYPE,
    PTK_MODE_DIRECT_SPLIT_BY_TYPE,
};

/* In `calib`, a frozen parameter [PTK_LOSS_TERMS] that starts as ones. A run calibrates it only while it is all ones.
 * Upstream's four other tensors with this prefix are no parameters: ptk_progress holds their like. */
#define PTK_MLPF_TASK_WEIGHTS "task_loss_weighter.weights"

typedef struct ptk_mlpf_config {
    int dialect, dataset, conv_type, activation;
    int64_t input_dim, num_classes;
    ptk_integer_list elemtypes;
    int64_t num_convs, embedding_dim, width;
    int input_encoding, representation;
    ptk_integer_list regression_modes; /* one for each column of the momentum */
    int64_t pu_outputs;
    bool split_backbone, task_queries, final_norm;
    /* attention */
    int64_t num_heads;
    bool mask_keys;
    /* gnn_lsh */
    bool layernorm;
    int64_t bin_size, max_num_bins, distance_dim, ffn_dist_hidden_dim, ffn_dist_num_layers, num_node_messages;
    int kernel_type;
    bool use_interbin_attention;
    int64_t num_and_hashes, num_attention_heads, num_interbin_heads;
    double coordinate_scale; /* not upstream's; 0 leaves the coordinates out */
    /* dropout, which also shifts the numbers in the names of some weights */
    double dropout_ff, dropout_conv_id_ff, dropout_conv_reg_ff;
    double dropout_conv_id_mha, dropout_conv_reg_mha;

    /* Not part of the architecture. */
    int dtype;    /* a ptk_dtype */
    bool is_int8; /* not a setting; see quantise.h */
    int64_t pad_to_multiple_elements;
    bool sort_data;
    double regression_loss_weights[PTK_MOMENTUM_COLUMNS]; /* in every dialect but `calib` */
    ptk_calibration_rule task_loss_weights;               /* in `calib` */
} ptk_mlpf_config;

static inline const ptk_dialect *ptk_mlpf_dialect(const ptk_mlpf_config *config)
{
    return &ptk_dialects[config->dialect];
}

extern const char *const ptk_mlpf_dtype_names[];
extern const ptk_setting ptk_mlpf_architecture_settings[], ptk_mlpf_usage_settings[];

/* From checked settings. What they leave out follows from the rest and from `data`, which may be NULL. */
ptk_status ptk_mlpf_configure(const json_t *settings, const ptk_dataset *data, ptk_mlpf_config *config);
/* The width of what a stack gives to the readouts and the heads. */
int64_t ptk_mlpf_representation_dim(const ptk_mlpf_config *config);
/* Whether the model tells hits apart by their subdetector and not by their type, as `calib` does. */
bool ptk_mlpf_retypes_hits(const ptk_mlpf_config *config);
/* The type that the model takes an element for, which is not padding. */
float ptk_mlpf_element_type(const ptk_mlpf_config *config, const float *element);
/* Of the attention that pools an event for each task. */
int ptk_mlpf_readout_heads(const ptk_mlpf_config *config);
/* Fails if the model cannot read these events. */
ptk_status ptk_mlpf_check_data(const ptk_mlpf_config *config, const ptk_dataset *data);
