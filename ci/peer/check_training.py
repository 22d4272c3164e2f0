"""`partikern train` against the peer, from the same weights and through the same batches of toy events."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from mlpf_config import CLIC, PRESETS, Config
from mlpf_model import MLPF, Tensors
from mlpf_training import Optimiser, losses, prepare, schedule
from program import run
from random_case import pad
from scorecard import Scorecard
from tfds_events import read_events

UPDATES = 50
STEPS = UPDATES + 1  # a step reports the loss from before its update
BATCH = 4
PEER_LIMIT, BF16_LIMIT = 0.01, 0.03

Event = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Trial:
    preset: str
    optimiser: str
    rate: float
    mask_keys: bool = False  # if so we do not pad at all, as by default; else both sides pad as upstream does
    chaotic: bool = False

    @property
    def config(self) -> Config:
        return replace(PRESETS[self.preset][0], mask_keys=self.mask_keys)


# At the usual rates a graph network's first steps are chaotic: the peer in float32 strays from itself in float64, and a
# limit would test only luck. So they are judged at smaller rates, and at the usual ones only shown.
TRIALS = (
    Trial("clic", "adamw", 4e-4, mask_keys=True),
    Trial("clic", "lamb", 4e-3),
    Trial("clic-gnn", "adamw", 2e-5),
    Trial("clic-gnn", "lamb", 2e-4),
    Trial("clic-gnn", "adamw", 4e-4, chaotic=True),
    Trial("clic-gnn", "lamb", 4e-3, chaotic=True),
    Trial("clic-gnn-v3", "adamw", 4e-4, chaotic=True),
)


def train_peer(
    trial: Trial, weights: Tensors, events: Sequence[Event], padded_length: int, dtype: torch.dtype
) -> list[float]:
    model = MLPF(trial.config).to(dtype)
    model.load_state_dict(weights)
    optimiser, history = Optimiser(model.parameters(), lamb=trial.optimiser == "lamb"), []
    for step in range(STEPS):
        raw_x, raw_y = zip(*events[step * BATCH : (step + 1) * BATCH], strict=True)
        length = max(map(len, raw_x)) if trial.mask_keys else padded_length
        x, y = (t.to(dtype) for t in prepare(pad(raw_x, length), pad(raw_y, length), model.c.dataset))
        model.zero_grad()
        total = losses(model(x), x, y)["Total"]
        total.backward()
        optimiser.step(*schedule("cosinedecay", trial.rate, step, STEPS))
        history.append(total.item())
    return history


def logged_losses(run_folder: Path) -> list[float]:
    lines = map(json.loads, (run_folder / "metrics.jsonl").read_text().splitlines())
    by_step = {line["step"]: line["loss"] for line in lines}
    return [by_step[step] for step in range(1, STEPS + 1)]


def judge_losses(
    card: Scorecard, subject: str, measure: str, got: list[float], want: list[float], limit: float | None
) -> None:
    gaps = [abs(a / b - 1) for a, b in zip(got, want, strict=True)]
    remark = f"from {got[0]:.4f} to {got[-1]:.4f} against {want[-1]:.4f}; at the worst step {max(gaps):.2g}"
    card.judge(subject, measure, gaps[-1], limit, remark)


def check_trial(
    card: Scorecard, trial: Trial, program: Path, data: Path, events: Sequence[Event], scratch: Path
) -> None:
    padded_length = trial.config.padded_length(max(len(x) for x, _ in events))
    settings, folder = scratch / "settings.json", scratch / "run"
    settings.write_text(json.dumps({"shuffle": False, "mask_keys": trial.mask_keys}))
    train = [program, "train", "mlpf", "--data", data, "--out", folder, "--force", "--config", settings]
    train += ["--preset", trial.preset, "--optimizer", trial.optimiser, "--lr", trial.rate]
    train += ["--steps", STEPS, "--batch", BATCH, "--validate-every", 0, "--device", "cpu"]
    train += [] if trial.mask_keys else ["--pad-multiple", padded_length]

    run([*train, "--stop-at", 0])
    weights = load_file(folder / "weights.safetensors")
    peer = train_peer(trial, weights, events, padded_length, torch.float32)
    ours = {}
    for dtype in "fp32", "bf16":
        run([*train, "--dtype", dtype])
        ours[dtype] = logged_losses(folder)
    subject = f"{trial.preset} {trial.optimiser} {trial.rate:g}"
    judge_losses(card, subject, "last loss, fp32 to peer", ours["fp32"], peer, None if trial.chaotic else PEER_LIMIT)
    judge_losses(
        card, subject, "last loss, bf16 to fp32", ours["bf16"], ours["fp32"], None if trial.chaotic else BF16_LIMIT
    )
    if trial.chaotic:
        exact = train_peer(trial, weights, events, padded_length, torch.float64)
        judge_losses(card, subject, "last loss, peer to fp64", peer, exact, None)


def check_training(card: Scorecard, program: Path, toy_writer: Path, scratch: Path) -> None:
    data, shards = scratch / "events", 2
    run([toy_writer, data, "clic", STEPS * BATCH, shards])
    events = list(read_events(data, "train", CLIC.input_dim))
    for trial in TRIALS:
        check_trial(card, trial, program, data, events, scratch)
