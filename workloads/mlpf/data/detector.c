#include "mlpf/data/detector.h"

#include <stdlib.h>

const char *const ptk_detector_names[] = {"cms", "clic", "cld", "clic_hits", "cld_hits", NULL};

static const ptk_layout CMS = {
    .description = "CMS elements",
    .features = 55,
    .impact_column = 10,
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

/* In thirds. The quarks are numbered d, u, s, c, b, t, and 0 is none. */
static int quark_charge(int quark)
{
    return quark == 0 ? 0 : quark % 2 ? -1 : 2;
}

/* A hadron's code has its quarks in the thousands, hundreds and tens. A nucleus's is 10LZZZAAAI. */
static bool is_charged(int code)
{
    if (code >= 1000000000)
        return code / 10000 % 1000 > 0;
    if (code < 100)
        return code == 15;
    const int first = quark_charge(code / 1000 % 10), second = quark_charge(code / 100 % 10);
    const int third = quark_charge(code / 10 % 10);
    return first == 0 ? second != third : first + second + third != 0;
}

int ptk_class_of_code(const ptk_layout *layout, int code)
{
    enum { NONE, CHARGED_HADRON, NEUTRAL_HADRON };
    code = abs(code);
    for (int label = 0; label < layout->class_count; label++)
        if (layout->class_codes[label] == code)
            return label;
    return code == 12 || code == 14 || code == 16 ? NONE : is_charged(code) ? CHARGED_HADRON : NEUTRAL_HADRON;
}
