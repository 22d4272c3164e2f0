"""The peer's preprocessing, losses, schedules and optimisers."""

from __future__ import annotations

import math
from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor

from mlpf_config import REGRESSED
from mlpf_model import TaskWeights, Tensors, finite, widen

REGRESSION_WEIGHTS = (1.0, 0.01, 0.01, 0.01, 1.0)


def prepare(x: Tensor, y: Tensor, dataset: str) -> tuple[Tensor, Tensor]:
    """Relabels CMS targets, and makes target pt and energy log ratios to the element's."""
    x, y = x.clone(), y.clone()
    if dataset == "cms":
        anything = range(1, 9)
        rules = {1: ((2, 5), 1), 4: ((1, 7), 5), 5: ((1, 6, 7), 2), 8: (anything, 4), 9: (anything, 3)}
        for kind, (old, new) in {**rules, 10: rules[5], 11: rules[5]}.items():
            y[..., 0][(x[..., 0] == kind) & torch.isin(y[..., 0], torch.tensor(list(old)))] = new
        transverse = torch.sqrt(x[..., 5] ** 2 - (x[..., 2].tanh() * x[..., 5]) ** 2)
        x[..., 1] = torch.where(x[..., 0] == 10, transverse, x[..., 1])
    y[..., 2] = finite(torch.log(y[..., 2] / x[..., 1]))
    y[..., 6] = finite(torch.log(y[..., 6] / x[..., 5])) * (y[..., 0] != 0)
    return x, y


def losses(out: Tensors, x: Tensor, y: Tensor, dialect: str = "head", tasks: TaskWeights | None = None) -> Tensors:
    real, label = x[..., 0] != 0, y[..., 0].long()
    particle = real & (label != 0)
    n_elements, n_particles = real.sum(), particle.sum().clamp_min(1)

    def log_prob(logits: Tensor, target: Tensor) -> Tensor:
        return widen(logits).log_softmax(-1).gather(-1, target.long()[..., None])[..., 0]

    log_pi = log_prob(out["pid"], label)
    terms = {
        "Classification_binary": -10 * (log_prob(out["binary"], particle) * real).sum() / n_elements,
        "Classification": -((1 - log_pi.exp()) ** 2 * log_pi * particle).sum() / n_elements,
    }
    root_pt = (y[..., 2].exp() * x[..., 1]).clamp_min(1e-6).sqrt()
    squared = torch.where(particle[..., None], out["momentum"] - y[..., 2:7], 0) ** 2
    for i, (name, weight) in enumerate(zip(REGRESSED, REGRESSION_WEIGHTS, strict=False)):
        error = squared[..., i] * root_pt if dialect == "calib" or name in ("pt", "energy") else squared[..., i]
        terms[f"Regression_{name}"] = (1.0 if dialect == "calib" else weight) * error.sum() / n_particles
    if "pu" in out:
        pileup, logits = y[..., 7] == 1, out["pu"]
        if logits.shape[-1] == 1:  # a single logit is a two-way softmax against 0
            logits = F.pad(logits, (1, 0))
        counted = particle & pileup.any() if dialect == "v2.5" else particle
        terms["ispu"] = -(log_prob(logits, pileup) * counted).sum() / n_elements
    values = torch.stack(list(terms.values()))
    return {**terms, "Total": (values if tasks is None else values * tasks.weights).sum()}


def schedule(name: str, base: float, k: int, total: int) -> tuple[float, float]:
    """Learning rate and beta1 for step k + 1."""

    def mix(a: float, b: float, f: float) -> float:
        return b + (a - b) * (1 + math.cos(math.pi * f)) / 2

    if name == "onecycle":
        peak = 0.3 * total - 1
        if k <= peak:
            return mix(base / 25, base, k / peak), mix(0.95, 0.85, k / peak)
        f = (k - peak) / (total - 1 - peak)
        return mix(base, base / 250000, f), mix(0.85, 0.95, f)
    return (mix(base, 0.1 * base, k / total) if name == "cosinedecay" else base), 0.9


class Optimiser:
    """AdamW and LAMB spelled out, for `check`. The benchmark uses PyTorch's fused AdamW."""

    def __init__(self, params: Iterable[Tensor], lamb: bool, decay: float = 0.01) -> None:
        self.state = [(p, torch.zeros_like(p), torch.zeros_like(p)) for p in params]
        self.lamb, self.decay, self.t = lamb, decay, 0

    @torch.no_grad()
    def step(self, lr: float, beta1: float) -> None:
        self.t += 1
        active = [entry for entry in self.state if entry[0].grad is not None]
        clip = max(1.0, math.hypot(*(p.grad.norm().item() for p, _, _ in active))) if self.lamb else 1.0
        for p, first, second in active:
            g = p.grad / clip
            first.lerp_(g, 1 - beta1)
            second.lerp_(g * g, 0.001)
            scale = (second / (1 - 0.999**self.t)).sqrt() + (1e-6 if self.lamb else 1e-8)
            update = first / (1 - beta1**self.t) / scale + self.decay * p
            if self.lamb and self.decay and p.norm() > 0 and update.norm() > 0:
                update *= p.norm() / update.norm()
            p -= lr * update
