/* What differs between the kinds of event that MLPF reconstructs. */
#pragma once

#include <stdbool.h>

enum { PTK_MAX_ELEMENT_TYPES = 16, PTK_MAX_CLASSES = 16 };

typedef enum ptk_detector {
    PTK_DETECTOR_UNKNOWN = -1,
    PTK_DETECTOR_CMS,
    PTK_DETECTOR_CLIC,
    PTK_DETECTOR_CLD,
    PTK_DETECTOR_CLIC_HITS,
    PTK_DETECTOR_CLD_HITS,
} ptk_detector;

/* Upstream's names, indexed by ptk_detector and ended by NULL. */
extern const char *const ptk_detector_names[];

/* Detectors that share a layout have the same columns and classes, so one model can read them all. */
typedef struct ptk_layout {
    const char *description;
    int features;      /* in datasets of version 3.2.0 */
    int impact_column; /* of the eta and the phi at which a track meets the calorimeter; 0 if there are none */
    int type_count;
    int types[PTK_MAX_ELEMENT_TYPES];
    int class_count;
    int class_codes[PTK_MAX_CLASSES]; /* upstream's particle code, such as 211 */
    const char *class_names[PTK_MAX_CLASSES];
} ptk_layout;

const ptk_layout *ptk_detector_layout(ptk_detector detector);
/* The class of a particle with that PDG code. One without a class of its own is a charged or a neutral hadron, and a
 * neutrino is none. */
int ptk_class_of_code(const ptk_layout *layout, int code);
