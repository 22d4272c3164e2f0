"""Times programs in turn, round after round, because a shared machine drifts. Ratios are taken within each round."""

import os
import shlex
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from program import BUILD, Conversation, ask, run

HERE = Path(__file__).resolve().parent
CACHE = BUILD / "peer"
PEER = [sys.executable, HERE / "mlpf_torch.py"]

Turn = Callable[[], dict[str, float]]  # a figure for each of the contenders that it runs
Rounds = dict[str, list[float]]


class Spread(NamedTuple):
    median: float
    least: float
    most: float

    def __format__(self, form: str) -> str:
        return f"{self.median:{form}} ({self.least:{form}} to {self.most:{form}})"


def ratio(above: Sequence[float], below: Sequence[float]) -> Spread:
    ratios = [a / b for a, b in zip(above, below, strict=True)]
    return Spread(statistics.median(ratios), min(ratios), max(ratios))


def race(turns: Sequence[Turn], rounds: int) -> Rounds:
    figures: Rounds = {}
    for _ in range(rounds):
        for turn in turns:
            for name, figure in turn().items():
                figures.setdefault(name, []).append(figure)
    return figures


def command_turn(name: str, command: Sequence[object], key: str = "median_ms") -> Turn:
    return lambda: {name: ask(command)[key]}


def compile_peer(name: str, *options: object) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    compiler = shlex.split(os.environ.get("CC") or "cc")
    run([*compiler, "-O2", "-march=native", HERE / f"{name}.c", "-o", CACHE / name, *options])
    return CACHE / name


def peak_turn(name: str, threads: int) -> Turn:
    """In GFLOP/s of float32."""
    meter = compile_peer("fma_peak", "-ffp-contract=fast", "-fopenmp")
    return command_turn(name, ["env", f"OMP_NUM_THREADS={threads}", meter], "median_gflops")


@contextmanager
def peer_turns(options: Sequence[object], dtypes: Sequence[str]) -> Iterator[list[Turn]]:
    """The peers compile once, and are then idle but for their turns. Their names end with their type."""

    def take_turn(peer: Conversation, dtype: str) -> dict[str, float]:
        return {f"{name} {dtype}": report["median_ms"] for name, report in peer.ask("").items()}

    CACHE.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        peers = {
            dtype: stack.enter_context(
                Conversation([*PEER, "serve", *options, "--dtype", dtype], CACHE / f"{dtype}.log")
            )
            for dtype in dtypes
        }
        for dtype, peer in peers.items():
            for name, why in peer.listen()["failures"].items():
                print(f"warning: the peer '{name} {dtype}' is left out, since it FAILED: {why}", flush=True)
        yield [partial(take_turn, peer, dtype) for dtype, peer in peers.items()]
