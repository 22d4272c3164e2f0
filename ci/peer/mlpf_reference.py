"""Computes with the peer what a reference case holds, and measures the differences."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Callable, Iterator

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import nn

from mlpf_config import Config
from mlpf_model import MLPF, Binning, GraphBlock, Readout, Tensors, decode
from mlpf_training import Optimiser, losses, prepare, schedule


def traced_blocks(model: MLPF) -> Iterator[tuple[str, str, nn.Module]]:
    """Each block, after the names that a case gives to its stack and to its output."""
    for tag, (_, blocks) in model.stacks.items():
        for index, block in enumerate(getattr(model, blocks)):
            yield f"act/{tag}", f"act/{tag}/block{index}", block


def traced_binnings(model: MLPF) -> Iterator[tuple[str, Binning]]:
    for _, key, block in traced_blocks(model):
        if isinstance(block, GraphBlock):
            yield key, block.message_building_layer


def evaluate(c: Config, ref: Tensors, dtype: torch.dtype, instrument: Callable[[MLPF], None] | None = None) -> Tensors:
    """Recompute everything that a reference file can hold, under the same names. `instrument` may hook each model."""
    got: Tensors = {}
    x, y = ref["input/X"].to(dtype), ref["input/ytarget"].to(dtype)
    if "input/X_raw" in ref:
        got["input/X"], got["input/ytarget"] = prepare(ref["input/X_raw"], ref["input/ytarget_raw"], c.dataset)

    def fresh() -> MLPF:
        model: MLPF = MLPF(c).to(dtype)
        model.load_state_dict({name: t for name, t in ref.items() if "/" not in name})
        if instrument:
            instrument(model)
        return model

    def record(module: nn.Module, pick: Callable[..., Tensors]) -> None:
        module.register_forward_hook(lambda _, inputs, output: got.update(pick(inputs, output)))

    model = fresh()
    for stack, key, block in traced_blocks(model):
        record(block, lambda i, o, key=key, stack=stack: {key: o, f"{stack}/embedding": i[2]})
    for key, binning in traced_binnings(model):
        record(
            binning,
            lambda i, o, key=key: {
                f"{key}.dist": i[0],
                f"{key}.hash": torch.where(i[1], o[0], -1),
                f"{key}.perm": o[1],
            },
        )
    for name, module in model.named_children():
        if isinstance(module, Readout):
            record(module, lambda i, o, name=name: {f"act/{name}": o})

    out = model(x)
    terms = losses(out, x, y, c.dialect, model.task_loss_weighter)
    terms["Total"].backward()
    got["particles/cls_id"], got["particles/momentum"] = decode(out, x)
    got.update({f"out/{name}": t for name, t in out.items()})
    got.update({f"loss/{name}": t.reshape(1) for name, t in terms.items()})
    got.update({f"grad/{name}": p.grad for name, p in model.named_parameters() if p.grad is not None})

    for name in ("adamw", "lamb"):
        if f"trace/{name}.lr" not in ref:
            continue
        model = fresh()
        optimiser, tasks, history = Optimiser(model.parameters(), lamb=name == "lamb"), model.task_loss_weighter, []
        if tasks is not None:
            tasks.weights.fill_(1)
        rates = [schedule("cosinedecay", 4e-3 if name == "lamb" else 4e-4, k, 10) for k in range(3)]
        for rate in [*rates, None]:
            model.zero_grad()
            terms = losses(model(x), x, y, c.dialect, tasks)
            history.append({key: t.detach() for key, t in terms.items()})
            if rate:
                terms["Total"].backward()
                optimiser.step(*rate)
            if tasks is not None and len(history) == 2:
                tasks.calibrate(history)
        got.update({f"{name}/{key}": t for key, t in model.state_dict().items()})
        got[f"trace/{name}.loss"] = torch.stack([terms["Total"] for terms in history])
        got[f"trace/{name}.lr"] = torch.tensor([lr for lr, _ in rates])
    return got


def compare(ref: Tensors, got: Tensors) -> dict[str, float]:
    """Worst error per group: mismatches of integers, absolute for stepped weights, else relative to the largest."""
    worst: dict[str, float] = {}
    for name, want in ref.items():
        group = "trace" if name.endswith("/task_loss_weighter.weights") else name.split("/")[0]
        if "/" not in name or (group == "input" and name not in got):
            continue
        if got[name].shape != want.shape:
            raise ValueError(f"{name}: shape {list(got[name].shape)}, expected {list(want.shape)}")
        delta = (got[name].detach().double() - want.double()).abs().nan_to_num(math.inf)
        if not want.is_floating_point():
            group, error = "integers", delta.count_nonzero().item()
        elif group in ("adamw", "lamb"):
            if name.endswith("in_proj_bias"):
                delta.view(3, -1)[1] = 0
            error = delta.max().item()
        else:
            error = delta.max().item() / max(want.abs().max().item(), 1e-4)
        worst[group] = max(worst.get(group, 0.0), error)
    return worst


def tolerance(group: str, c: Config, dtype: torch.dtype) -> float:
    if group == "integers":
        return 0.0
    if dtype == torch.float64:
        return 1e-6
    if group in ("adamw", "lamb"):
        return 5e-5
    if c.conv_type == "gnn_lsh":
        return {"grad": 2e-3, "loss": 5e-5, "trace": 5e-5}.get(group, 5e-4)
    return 5e-4 if group == "grad" else 2e-5


def check(args: argparse.Namespace) -> int:
    dtype, failures = {"fp32": torch.float32, "fp64": torch.float64}[args.dtype], 0
    for path in args.files:
        with safe_open(path, "pt") as file:
            c = Config(**json.loads(file.metadata()["config"]))
        ref = load_file(path)
        worst = compare(ref, evaluate(c, ref, dtype))
        passed = all(error <= tolerance(group, c, dtype) for group, error in worst.items())
        failures += not passed
        print(
            "ok  " if passed else "FAIL", path.stem, " ".join(f"{group}={error:.1e}" for group, error in worst.items())
        )
    return int(failures > 0)
