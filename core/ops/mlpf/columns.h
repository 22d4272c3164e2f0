/* The columns of MLPF's tensors. */
#pragma once

/* A momentum. An element's own follows its type in the features, and a particle's follows its class. */
enum { PTK_PT, PTK_ETA, PTK_SIN_PHI, PTK_COS_PHI, PTK_ENERGY, PTK_MOMENTUM_COLUMNS };
enum { PTK_ELEMENT_MOMENTUM = 1, PTK_COORDINATES = 3 };
enum { PTK_PARTICLE_CLASS, PTK_PARTICLE_MOMENTUM, PTK_PARTICLE_COLUMNS = PTK_PARTICLE_MOMENTUM + PTK_MOMENTUM_COLUMNS };

/* How a head gives its column, from its outputs a and b and the element's own value x: a, x + a, x a, or x a + b. */
enum { PTK_FORM_DIRECT, PTK_FORM_ADDITIVE, PTK_FORM_MULTIPLICATIVE, PTK_FORM_LINEAR };

/* A target is a particle whose pt and energy are logarithmic ratios to the element's, the weight of its errors, and 1
 * if it comes from pile-up. */
enum { PTK_TARGET_WEIGHT = PTK_PARTICLE_COLUMNS, PTK_TARGET_IS_PILEUP, PTK_TARGET_COLUMNS };

enum { PTK_LOSS_BINARY, PTK_LOSS_CLASS, PTK_LOSS_MOMENTUM, PTK_LOSS_TERMS = PTK_LOSS_MOMENTUM + PTK_MOMENTUM_COLUMNS };
