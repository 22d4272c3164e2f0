/* The item is a row, unless a kernel says otherwise. */
#pragma once

#include "ops/activation.h"
#include "ops/mlpf/columns.h"
#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_MLPF_KERNELS(X)                       \
    X(mlpf_coordinates, 3, ptk_coordinate_args)   \
    X(mlpf_momentum_forward, 8, ptk_mlpf_args)    \
    X(mlpf_momentum_backward, 9, ptk_mlpf_args)   \
    X(mlpf_select, 6, ptk_rows)                   \
    X(mlpf_decode, 6, ptk_mlpf_args)              \
    X(mlpf_loss_forward, 8, ptk_mlpf_args)        \
    X(mlpf_loss_backward, 11, ptk_mlpf_args)      \
    X(mlpf_pileup_loss_forward, 5, ptk_mlpf_args) \
    X(mlpf_pileup_loss_backward, 6, ptk_mlpf_args)

enum { PTK_MLPF_FIRST_HEAD = 2 };
enum { PTK_MLPF_BINARY = 2, PTK_MLPF_PID, PTK_MLPF_MOMENTUM };

typedef struct ptk_mlpf_args {
    ptk_rows rows;
    int64_t features, classes;
    int32_t accumulate, weighs_all_errors;
    int32_t forms[PTK_MOMENTUM_COLUMNS];
} ptk_mlpf_args;

typedef struct ptk_coordinate_args {
    ptk_rows rows;
    int64_t features, impact_column;
    float scale;
} ptk_coordinate_args;

/* The sine of so many whole circles, by Taylor's series. The vendors' own would bring a table onto the stack. */
PTK_FUNCTION float ptk_sine_of_turns(float turns)
{
    const float rest = turns - PTK_MATH(rint)(turns);
    const float angle = 6.28318531f * (ptk_abs(rest) > 0.25f ? PTK_MATH(copysign)(0.5f, rest) - rest : rest);
    float series = 1.0f;
    for (int power = 13; power > 1; power -= 2)
        series = ptk_fma(series, -angle * angle / (float)(power * (power - 1)), 1.0f);
    return angle * series;
}

PTK_KERNEL(mlpf_coordinates, row, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_OUT(float, coordinates),
           ptk_coordinate_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, own) = x + row * a.features + PTK_ELEMENT_MOMENTUM;
    PTK_IN(float, impact) = x + row * a.features + a.impact_column;
    const int32_t has_impact = a.impact_column && (impact[0] != 0.0f || impact[1] != 0.0f);
    const float turns = impact[1] * 0.159154943f;
    PTK_OUT(float, y) = coordinates + row * PTK_COORDINATES;
    y[0] = a.scale * (has_impact ? impact[0] : own[PTK_ETA]);
    y[1] = a.scale * (has_impact ? ptk_sine_of_turns(turns) : own[PTK_SIN_PHI]);
    y[2] = a.scale * (has_impact ? ptk_sine_of_turns(turns + 0.25f) : own[PTK_COS_PHI]);
}

PTK_FUNCTION float ptk_finite(float x)
{
    return ptk_abs(x) <= PTK_FLOAT_MAX ? x : 0.0f;
}

PTK_FUNCTION float ptk_apply_head(PTK_IN(float, head), ptk_index row, int32_t form, float own)
{
    if (form == PTK_FORM_LINEAR)
        return own * head[2 * row] + head[2 * row + 1];
    return form == PTK_FORM_DIRECT ? head[row] : form == PTK_FORM_ADDITIVE ? own + head[row] : own * head[row];
}

PTK_KERNEL(mlpf_momentum_forward, row, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_IN(float, pt),
           PTK_IN(float, eta), PTK_IN(float, sin_phi), PTK_IN(float, cos_phi), PTK_IN(float, energy),
           PTK_OUT(float, momentum), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, own) = x + row * a.features + PTK_ELEMENT_MOMENTUM;
    PTK_OUT(float, y) = momentum + row * PTK_MOMENTUM_COLUMNS;
    y[PTK_PT] = ptk_apply_head(pt, row, a.forms[PTK_PT], own[PTK_PT]);
    y[PTK_ETA] = ptk_apply_head(eta, row, a.forms[PTK_ETA], own[PTK_ETA]);
    y[PTK_SIN_PHI] = ptk_apply_head(sin_phi, row, a.forms[PTK_SIN_PHI], own[PTK_SIN_PHI]);
    y[PTK_COS_PHI] = ptk_apply_head(cos_phi, row, a.forms[PTK_COS_PHI], own[PTK_COS_PHI]);
    const float transverse = ptk_exp(y[PTK_PT]) * own[PTK_PT], along = transverse * ptk_sinh(y[PTK_ETA]);
    const float massless = ptk_finite(ptk_log(ptk_sqrt(transverse * transverse + along * along) / own[PTK_ENERGY]));
    const float excess = ptk_apply_head(energy, row, a.forms[PTK_ENERGY], own[PTK_ENERGY]);
    y[PTK_ENERGY] = massless + (excess < 0.0f ? 0.0f : excess);
}

PTK_FUNCTION void ptk_head_gradient(PTK_OUT(float, gradient), ptk_index row, ptk_index column, PTK_IN(float, own),
                                    float dy, ptk_mlpf_args a)
{
    const int32_t accumulate = PTK_ACCUMULATES(a, PTK_MLPF_FIRST_HEAD + column), form = a.forms[column];
    if (form == PTK_FORM_LINEAR) {
        ptk_put(gradient, PTK_F32, 2 * row, dy * own[column], accumulate);
        ptk_put(gradient, PTK_F32, 2 * row + 1, dy, accumulate);
    } else {
        ptk_put(gradient, PTK_F32, row, form == PTK_FORM_MULTIPLICATIVE ? dy * own[column] : dy, accumulate);
    }
}

/* No gradient passes through the massless energy. */
PTK_KERNEL(mlpf_momentum_backward, row, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_IN(float, energy),
           PTK_IN(float, dmomentum), PTK_OUT(float, dpt), PTK_OUT(float, deta), PTK_OUT(float, dsin_phi),
           PTK_OUT(float, dcos_phi), PTK_OUT(float, denergy), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, own) = x + row * a.features + PTK_ELEMENT_MOMENTUM;
    PTK_IN(float, dy) = dmomentum + row * PTK_MOMENTUM_COLUMNS;
    ptk_head_gradient(dpt, row, PTK_PT, own, dy[PTK_PT], a);
    ptk_head_gradient(deta, row, PTK_ETA, own, dy[PTK_ETA], a);
    ptk_head_gradient(dsin_phi, row, PTK_SIN_PHI, own, dy[PTK_SIN_PHI], a);
    ptk_head_gradient(dcos_phi, row, PTK_COS_PHI, own, dy[PTK_COS_PHI], a);
    const float excess = ptk_apply_head(energy, row, a.forms[PTK_ENERGY], own[PTK_ENERGY]);
    ptk_head_gradient(denergy, row, PTK_ENERGY, own, excess > 0.0f ? dy[PTK_ENERGY] : 0.0f, a);
}

/* The index has 32 bits, because Intel's compiler crashes on this loop with 64. */
PTK_FUNCTION int32_t ptk_argmax_finite(PTK_IN(float, logits), ptk_index count)
{
    int32_t best = 0;
    for (int32_t c = 1; c < count; c++)
        best = ptk_finite(logits[c]) > ptk_finite(logits[best]) ? c : best;
    return best;
}

PTK_FUNCTION int32_t ptk_is_particle(PTK_IN(float, binary), ptk_index row)
{
    return ptk_argmax_finite(binary + 2 * row, 2) == 1;
}

/* There is one item. */
PTK_KERNEL(mlpf_select, item, PTK_IN(int32_t, offsets), PTK_IN(int32_t, order), PTK_IN(float, binary),
           PTK_IN(int32_t, is_wanted), PTK_OUT(int32_t, kept_order), PTK_OUT(int32_t, kept_offsets), ptk_rows a)
{
    int32_t kept = kept_offsets[item] = 0;
    for (ptk_index segment = 0; segment < a.segments; segment++) {
        const ptk_span span = ptk_segment_span(offsets, a, segment);
        for (ptk_index place = span.begin; place < span.end; place++)
            if (!*is_wanted || ptk_is_particle(binary, order[place]))
                kept_order[kept++] = order[place];
        kept_offsets[segment + 1] = kept;
    }
    while (kept < ptk_live_rows(offsets, a))
        kept_order[kept++] = 0;
}

PTK_KERNEL(mlpf_decode, row, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_IN(float, binary), PTK_IN(float, pid),
           PTK_IN(float, momentum), PTK_OUT(float, particles), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, own) = x + row * a.features + PTK_ELEMENT_MOMENTUM;
    PTK_OUT(float, particle) = particles + row * PTK_PARTICLE_COLUMNS;
    const int32_t found = ptk_is_particle(binary, row);
    particle[PTK_PARTICLE_CLASS] = found ? (float)ptk_argmax_finite(pid + row * a.classes, a.classes) : 0.0f;
    for (ptk_index c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
        const float predicted = ptk_finite(momentum[row * PTK_MOMENTUM_COLUMNS + c]);
        const float value = c == PTK_PT || c == PTK_ENERGY ? ptk_exp(predicted) * own[c] : predicted;
        particle[PTK_PARTICLE_MOMENTUM + c] = found ? value : 0.0f;
    }
}

PTK_FUNCTION float ptk_log_softmax(PTK_IN(float, logits), ptk_index count, ptk_index entry)
{
    float top = logits[0], total = 0.0f;
    for (ptk_index c = 1; c < count; c++)
        top = logits[c] > top ? logits[c] : top;
    for (ptk_index c = 0; c < count; c++)
        total += ptk_exp(logits[c] - top);
    return logits[entry] - top - ptk_log(total);
}

/* Spreads the gradient of one log-probability over the logits of `row`. */
PTK_FUNCTION void ptk_log_softmax_gradient(PTK_IN(float, logits), PTK_OUT(float, gradient), ptk_index row,
                                           ptk_index count, ptk_index entry, float dy, int32_t accumulate)
{
    const float log_own = ptk_log_softmax(logits + row * count, count, entry), own = logits[row * count + entry];
    for (ptk_index c = 0; c < count; c++) {
        const float log_other = log_own + (logits[row * count + c] - own);
        ptk_put(gradient, PTK_F32, row * count + c, -dy * (c == entry ? ptk_expm1(log_own) : ptk_exp(log_other)),
                accumulate);
    }
}

PTK_FUNCTION float ptk_term_scale(PTK_IN(float, scales), PTK_IN(float, task_weights), ptk_index term)
{
    return task_weights ? scales[term] * task_weights[term] : scales[term];
}

/* What multiplies the squared error of one momentum column, beside its term's scale. */
PTK_FUNCTION float ptk_error_weight(PTK_IN(float, target), ptk_index column, ptk_mlpf_args a)
{
    return a.weighs_all_errors || column == PTK_PT || column == PTK_ENERGY ? target[PTK_TARGET_WEIGHT] : 1.0f;
}

PTK_KERNEL(mlpf_loss_forward, row, PTK_IN(int32_t, offsets), PTK_IN(float, targets), PTK_IN(float, binary),
           PTK_IN(float, pid), PTK_IN(float, momentum), PTK_IN(float, scales), PTK_IN(float, task_weights),
           PTK_OUT(float, losses), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, target) = targets + row * PTK_TARGET_COLUMNS;
    PTK_OUT(float, terms) = losses + row * PTK_LOSS_TERMS;
    const ptk_index label = (ptk_index)target[PTK_PARTICLE_CLASS];
    terms[PTK_LOSS_BINARY] =
        -ptk_term_scale(scales, task_weights, PTK_LOSS_BINARY) * ptk_log_softmax(binary + 2 * row, 2, label != 0);
    const float log_right = ptk_log_softmax(pid + row * a.classes, a.classes, label), wrong = -ptk_expm1(log_right);
    terms[PTK_LOSS_CLASS] =
        label ? -ptk_term_scale(scales, task_weights, PTK_LOSS_CLASS) * wrong * wrong * log_right : 0.0f;
    for (ptk_index c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
        const float error = momentum[row * PTK_MOMENTUM_COLUMNS + c] - target[PTK_PARTICLE_MOMENTUM + c];
        const float weight =
            ptk_error_weight(target, c, a) * ptk_term_scale(scales, task_weights, PTK_LOSS_MOMENTUM + c);
        terms[PTK_LOSS_MOMENTUM + c] = label ? weight * error * error : 0.0f;
    }
}

PTK_KERNEL(mlpf_loss_backward, row, PTK_IN(int32_t, offsets), PTK_IN(float, targets), PTK_IN(float, binary),
           PTK_IN(float, pid), PTK_IN(float, momentum), PTK_IN(float, scales), PTK_IN(float, task_weights),
           PTK_IN(float, dlosses), PTK_OUT(float, dbinary), PTK_OUT(float, dpid), PTK_OUT(float, dmomentum),
           ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, target) = targets + row * PTK_TARGET_COLUMNS;
    PTK_IN(float, dy) = dlosses + row * PTK_LOSS_TERMS;
    const ptk_index label = (ptk_index)target[PTK_PARTICLE_CLASS];
    ptk_log_softmax_gradient(binary, dbinary, row, 2, label != 0,
                             -ptk_term_scale(scales, task_weights, PTK_LOSS_BINARY) * dy[PTK_LOSS_BINARY],
                             PTK_ACCUMULATES(a, PTK_MLPF_BINARY));

    const float log_right = ptk_log_softmax(pid + row * a.classes, a.classes, label), wrong = -ptk_expm1(log_right);
    const float focal_slope = wrong * (2.0f * ptk_exp(log_right) * log_right - wrong);
    const float dfocal = ptk_term_scale(scales, task_weights, PTK_LOSS_CLASS) * dy[PTK_LOSS_CLASS];
    ptk_log_softmax_gradient(pid, dpid, row, a.classes, label, label ? dfocal * focal_slope : 0.0f,
                             PTK_ACCUMULATES(a, PTK_MLPF_PID));

    for (ptk_index c = 0; c < PTK_MOMENTUM_COLUMNS; c++) {
        const ptk_index at = row * PTK_MOMENTUM_COLUMNS + c;
        const float weight =
            ptk_error_weight(target, c, a) * ptk_term_scale(scales, task_weights, PTK_LOSS_MOMENTUM + c);
        const float slope = 2.0f * weight * (momentum[at] - target[PTK_PARTICLE_MOMENTUM + c]);
        ptk_put(dmomentum, PTK_F32, at, label ? slope * dy[PTK_LOSS_MOMENTUM + c] : 0.0f,
                PTK_ACCUMULATES(a, PTK_MLPF_MOMENTUM));
    }
}

/* By how much the logit of the wrong answer leads that of the right one. */
PTK_FUNCTION float ptk_pileup_lead(PTK_IN(float, target), PTK_IN(float, logits), ptk_index count)
{
    const float towards_pileup = count == 1 ? logits[0] : logits[1] - logits[0];
    return target[PTK_TARGET_IS_PILEUP] != 0.0f ? -towards_pileup : towards_pileup;
}

PTK_KERNEL(mlpf_pileup_loss_forward, row, PTK_IN(int32_t, offsets), PTK_IN(float, targets), PTK_IN(float, logits),
           PTK_IN(float, scale), PTK_OUT(float, losses), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, target) = targets + row * PTK_TARGET_COLUMNS;
    const float lead = ptk_pileup_lead(target, logits + row * a.classes, a.classes);
    const float entropy = (lead < 0.0f ? 0.0f : lead) + ptk_log(1.0f + ptk_exp(-ptk_abs(lead)));
    losses[row] = target[PTK_PARTICLE_CLASS] != 0.0f ? scale[0] * entropy : 0.0f;
}

PTK_KERNEL(mlpf_pileup_loss_backward, row, PTK_IN(int32_t, offsets), PTK_IN(float, targets), PTK_IN(float, logits),
           PTK_IN(float, scale), PTK_IN(float, dlosses), PTK_OUT(float, dlogits), ptk_mlpf_args a)
{
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    PTK_IN(float, target) = targets + row * PTK_TARGET_COLUMNS;
    const float wrong = ptk_sigmoid(ptk_pileup_lead(target, logits + row * a.classes, a.classes));
    const float dlead = target[PTK_PARTICLE_CLASS] != 0.0f ? scale[0] * dlosses[row] * wrong : 0.0f;
    const float dlast = target[PTK_TARGET_IS_PILEUP] != 0.0f ? -dlead : dlead;
    for (ptk_index c = 0; c < a.classes; c++)
        ptk_put(dlogits, PTK_F32, row * a.classes + c, c == a.classes - 1 ? dlast : -dlast,
                PTK_ACCUMULATES(a, PTK_MLPF_BINARY));
}
