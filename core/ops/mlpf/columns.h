/* The columns of MLPF's tensors. */
#pragma once

/* A momentum. An element's own follows its type in the features, and a particle's follows its class. */
enum { PTK_PT, PTK_ETA, PTK_SIN_PHI, PTK_COS_PHI, PTK_ENERGY, PTK_MOMENTUM_COLUMNS };
enum { PTK_ELEMENT_MOMENTUM = 1 };
enum { PTK_PARTICLE_CLASS, PTK_PARTICLE_MOMENTUM, PTK_PARTICLE_COLUMNS = PTK_PARTICLE_MOMENTUM + PTK_MOMENTUM_COLUMNS };

/* A target is a particle whose pt and energy are logarithmic ratios to the element's, and the weight of those two. */
enum { PTK_TARGET_WEIGHT = PTK_PARTICLE_COLUMNS, PTK_TARGET_COLUMNS };

enum { PTK_LOSS_BINARY, PTK_LOSS_CLASS, PTK_LOSS_MOMENTUM, PTK_LOSS_TERMS = PTK_LOSS_MOMENTUM + PTK_MOMENTUM_COLUMNS };
