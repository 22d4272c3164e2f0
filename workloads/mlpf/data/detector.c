#include "mlpf/data/detector.h"

#include <stddef.h>

const char *const ptk_detector_names[] = {"cms", "clic", "cld", "clic_hits", "cld_hits", NULL};

static const ptk_layout CMS = {
    .description = "CMS elements",
    .features = 55,
    .type_count = 8,
    .types = {1, 4, 5, 6, 8, 9, 10, 11},
    .class_count = 9,
    .class_codes = {0, 211, 130, 1, 2, 22, 11, 13, 15},
    .class_names = {"none", "charged hadron", "neutral hadron", "forward hadronic", "forward electromagnetic", "photon",
                    "electron", "muon", "tau"},
};

#define ELECTRON_POSITRON_CLASSES                                                                 \
    .type_count = 2, .types = {1, 2}, .class_count = 6, .class_codes = {0, 211, 130, 22, 11, 13}, \
    .class_names = {"none", "charged hadron", "neutral hadron", "photon", "electron", "muon"}

static const ptk_layout CLUSTERS = {"CLIC or CLD tracks and clusters", .features = 17, ELECTRON_POSITRON_CLASSES};
static const ptk_layout HITS = {"CLIC or CLD hits", .features = 12, ELECTRON_POSITRON_CLASSES};

const ptk_layout *ptk_detector_layout(ptk_detector detector)
{
    if (detector == PTK_DETECTOR_CMS)
        return &CMS;
    return detector == PTK_DETECTOR_CLIC_HITS || detector == PTK_DETECTOR_CLD_HITS ? &HITS : &CLUSTERS;
}
