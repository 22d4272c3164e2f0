"""Times the peer on request, so that it takes turns with another program and yet compiles only once.

Its first line of JSON says that it is ready. Each line of input then gets one with a report for each variant.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from mlpf_bench import Workload, onnx_runner
from mlpf_model import to_heads
from timing import Bench, reserve_standard_output

FUSED_ATTENTION = {
    "flash": SDPBackend.FLASH_ATTENTION,
    "cuDNN": SDPBackend.CUDNN_ATTENTION,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
}
ATTENTION_TRIALS = 50
PREPARING_RUNS = 4  # to compile, to warm up, to record a graph, and to replay it

Step = Callable[[], None]


def time_attention(work: Workload, training: bool, backend: Any) -> float:
    """The least of many trials by the GPU's own clock, because other processes may be using it."""
    c, clock = work.model.c, work.clock
    shape = work.batch, work.length, c.embedding_dim
    inputs = [torch.randn(shape, device=clock.device, dtype=clock.dtype, requires_grad=training) for _ in range(3)]
    trials = []
    with sdpa_kernel(backend):
        for _ in range(ATTENTION_TRIALS):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            y = F.scaled_dot_product_attention(*(to_heads(t, c.num_heads) for t in inputs))
            if training:
                torch.autograd.grad(y, inputs, y.detach())
            end.record()
            clock.wait()
            trials.append(float(start.elapsed_time(end)))
    return min(trials)


def preferring(backend: Any) -> Any:
    """The others serve the calls that it refuses, such as those with a mask."""
    others = [other for other in (SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH) if other != backend]
    return sdpa_kernel([backend, *others], set_priority=True)


def rank_attention(work: Workload, mode: str) -> dict[str, float]:
    """The kernels with which the model runs, fastest first, with their times in ms."""
    times = {}
    for name, backend in FUSED_ATTENTION.items() if work.clock.device.type == "cuda" else ():
        try:
            with preferring(backend):
                work.step(mode)()
            times[name] = time_attention(work, mode == "train", backend)
        except RuntimeError as error:
            print(f"{name} attention is left out: {error}", file=sys.stderr)
    return dict(sorted(times.items(), key=lambda item: item[1]))


def list_variants(work: Workload, mode: str) -> dict[str, Step]:
    args, is_on_gpu = work.clock.args, work.clock.device.type == "cuda"
    variants = {"eager": work.step(mode)}
    if mode == "infer" and args.dtype == "fp32" and not is_on_gpu:
        with tempfile.TemporaryDirectory() as scratch:
            variants["ONNX Runtime"] = onnx_runner(work.model, work.x, Path(scratch, "mlpf.onnx"), args.threads)
    if args.compile:
        variants["compiled"] = work.step(mode, torch.compile)
    if args.compile and is_on_gpu:
        replayed = work.step(mode, partial(torch.compile, mode="reduce-overhead"))

        def next_step() -> None:
            torch.compiler.cudagraph_mark_step_begin()
            replayed()

        variants["compiled with graphs"] = next_step
    return variants


def prepare(variants: dict[str, Step], clock: Bench) -> dict[str, str]:
    """Returns why some fail. The others still count."""
    failures = {}
    for name, step in variants.items():
        try:
            for _ in range(PREPARING_RUNS):
                step()
            clock.wait()
        except Exception as error:
            traceback.print_exc()
            failures[name] = repr(error)[:300]
    return failures


def find_cublas_folder() -> str | None:
    found = re.search(r"(/.*)/libcublas\.so", Path("/proc/self/maps").read_text())
    return found[1] if found else None


def serve(args: argparse.Namespace) -> int:
    answers = reserve_standard_output()
    clock = Bench(args)
    work = Workload(args, clock)
    attention = rank_attention(work, args.mode)
    fastest = next(iter(attention), None)
    with preferring(FUSED_ATTENTION[fastest]) if fastest else nullcontext():
        variants = list_variants(work, args.mode)
        failures = prepare(variants, clock)
        setup = {"torch": torch.__version__, "cublas_folder": find_cublas_folder(), "failures": failures}
        print(json.dumps(setup | {"attention": fastest or "default"}), file=answers)
        print(f"attention alone, in ms: {attention}", file=sys.stderr)
        for _ in sys.stdin:
            reports = {name: clock.time(step) for name, step in variants.items() if name not in failures}
            print(json.dumps(reports), file=answers)
    return 0
