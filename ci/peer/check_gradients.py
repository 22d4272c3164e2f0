"""One forward and backward pass of the production models, against the peer in float64.

The reference cases are too small to fill one tile of a vector kernel. These events span several, and end inside one.
"""

import hashlib
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from mlpf_config import PRESETS, Config
from mlpf_model import MLPF, Binning, Tensors
from mlpf_reference import compare, evaluate, tolerance, traced_binnings
from program import describe_device, run
from random_case import random_case, save_case
from scorecard import Scorecard

CHECKED_PRESETS = ("cms", "cms-gnn-v3", "clic", "cms-v3", "cms-gnn")
LENGTHS = (1000, 333)
THREAD_COUNTS = (1, 2, 5)
# A hash may differ from the peer's only if its score is this close to the best, relative to the root mean square.
NEAR_TIE = 1e-4


class PinnedBins:
    """Makes the peer bin by our hashes, and notes how far each one that it would not have chosen is from a tie.

    Only the hashes up to v3 are pinned. At these lengths the later ones are constant, and must simply be equal.
    """

    def __init__(self, ours: Tensors) -> None:
        self.ours = ours
        self.gaps: list[float] = []

    def __call__(self, model: MLPF) -> None:
        if not model.c.modern:
            for key, binning in traced_binnings(model):
                binning.register_forward_hook(partial(self.pin, self.ours[f"{key}.hash"].long()))

    def pin(
        self, hashes: Tensor, binning: Binning, inputs: tuple[Tensor, Tensor], outputs: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor]:
        u, real = inputs
        scores, chosen = binning.codebook_scores(u.detach())[real], hashes[real]
        gaps = (scores.amax(-1) - scores.gather(-1, chosen[:, None])[:, 0]) / scores.square().mean().sqrt()
        self.gaps += gaps[chosen != outputs[0][real]].tolist()
        return hashes, torch.where(real, hashes, binning.c.max_num_bins).argsort(stable=True)


def comparable(results: Tensors, real: Tensor) -> Tensors:
    """We do not compute padded rows. Particles are left out, since among so many some classes are near a tie."""
    return {
        name: t.detach()[real] if name.startswith(("act/", "out/")) else t.detach()
        for name, t in results.items()
        if name.startswith(("input/", "act/", "out/", "loss/", "grad/"))
    }


def judge_accuracy(card: Scorecard, subject: str, c: Config, case: Tensors, ours: Tensors) -> None:
    real, bins = case["input/mask"].bool(), PinnedBins(ours)
    exact = comparable(evaluate(c, case, torch.float64, bins), real)
    peer_errors = compare(exact, comparable(evaluate(c, case, torch.float32, PinnedBins(ours)), real))
    for group, error in compare(exact, comparable(ours, real)).items():
        limit = tolerance(group, c, torch.float32)
        card.judge(subject, group, error, limit, f"the peer in float32: {peer_errors[group]:.2g}")
    if c.conv_type == "gnn_lsh" and not c.modern:
        card.judge(subject, "hash's gap from a tie", max(bins.gaps, default=0), NEAR_TIE, f"{len(bins.gaps)} differ")


def check_gradients(card: Scorecard, program: Path, scratch: Path) -> None:
    vector_sets = [name for name in describe_device(program)["usable_kernels"] if name != "item"]
    case_path, results_path = scratch / "case.safetensors", scratch / "results.safetensors"
    verify = [program, "verify", "mlpf", case_path, "--out", results_path, "--force", "--device", "cpu"]
    for preset in CHECKED_PRESETS:
        c = PRESETS[preset][0]
        case = random_case(c, LENGTHS, seed=0)
        save_case(case_path, c, case)
        for kernels in vector_sets or ["item"]:
            subject, digests = f"{preset} {kernels}", set()
            for threads in THREAD_COUNTS:
                run([*verify, "--threads", threads], {"PTK_CPU_ISA": kernels})
                digests.add(hashlib.sha256(results_path.read_bytes()).digest())
            judge_accuracy(card, subject, c, case, load_file(results_path))
            card.judge(subject, "distinct result files", len(digests), 1, f"with {THREAD_COUNTS} threads")
