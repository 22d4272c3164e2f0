/* JEDI-net's sizes. Settings and the metadata of weights name them as the paper does. */
#pragma once

#include "io/safetensors.h"
#include "io/settings.h"
#include "ops/activation.h"

enum { PTK_JET_FEATURES = 16, PTK_JET_CLASSES = 5 };
enum { PTK_MOST_JET_SLOTS = 4096, PTK_MOST_JET_FEATURES = 1024, PTK_MOST_JET_CLASSES = 64 };
enum { PTK_ON_EDGES, PTK_ON_NODES, PTK_ON_JETS, PTK_JEDINET_STAGES };

typedef struct ptk_jedinet_config {
    int64_t slots, features, classes;
    int64_t hidden, edge_width, node_width;
    int activations[PTK_JEDINET_STAGES]; /* among those that the settings name */
    bool sums_nodes;
} ptk_jedinet_config;

extern const ptk_setting ptk_jedinet_settings[];
/* Ended by NULL. The first is the default. */
extern const char *const ptk_jedinet_preset_names[];

/* A new object with the model's settings and its recipe's. */
ptk_status ptk_jedinet_preset(const char *name, json_t **out);
/* A new object with the settings that a file's metadata gives. Fails, naming the key, unless it has all. */
ptk_status ptk_jedinet_read_metadata(const ptk_safetensors *file, json_t **out);
ptk_status ptk_jedinet_write_metadata(const ptk_jedinet_config *config, json_t **out);
bool ptk_is_jedinet(const ptk_safetensors *file);

ptk_activation ptk_jedinet_activation(const ptk_jedinet_config *config, int stage);
/* In the products of one jet with all its slots, where the first layer is split. */
double ptk_jedinet_flops(const ptk_jedinet_config *config, bool is_training);

typedef struct ptk_class_name {
    char text[24];
} ptk_class_name;

ptk_class_name ptk_name_jet_class(int64_t classes, int number);
