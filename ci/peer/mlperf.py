"""Times a step of CosmoFlow and of DeepCAM in fp32, beside the PyTorch version of ../shared or PTK_SHARED_DIR.

The peer first tries its settings once. The fastest then takes turns with Partikern.
"""

import argparse
import statistics
import sys
from itertools import product

from program import SHARED, CommandFailed, add_program_option, ask, positive
from race import command_turn, race, ratio

PEER = SHARED / "peer/mlperf_torch.py"
MODELS = "cosmoflow", "deepcam"
SETTINGS = [
    ["--layout", layout, *compiles]
    for layout, compiles in product(("channels-last", "channels-first"), ([], ["--compile"]))
]


def find_fastest(peer: list[object]) -> list[str]:
    trials: list[tuple[float, list[str]]] = []
    for options in SETTINGS:
        try:
            trials.append((ask([*peer, *options])["min_ms"], options))
            print(*options, trials[-1][0], "ms", file=sys.stderr, flush=True)
        except CommandFailed as error:
            print("warning: the peer FAILED with", *options, error, file=sys.stderr, flush=True)
    return min(trials)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--mode", choices=["infer", "train"], default="train")
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=3)
    args = parser.parse_args()
    if not PEER.exists():
        sys.exit(f"{PEER} is missing. Set PTK_SHARED_DIR.")

    print("| Model | Partikern, ms | PyTorch's settings | PyTorch, ms | Ratio |\n|---|---|---|---|---|")
    for model in args.models:
        work = ["--preset", f"{model}-v3", "--mode", args.mode, "--threads", args.threads]
        work += ["--warmup", 3, "--repeats", 3]  # the compiled peer is slower in its first steps
        peer: list[object] = [sys.executable, "-B", PEER, "bench", *work]
        options = find_fastest(peer)
        turns = [command_turn("ours", [args.program, "bench", model, *work]), command_turn("peer", [*peer, *options])]
        times = race(turns, args.rounds)
        ours, theirs = statistics.median(times["ours"]), statistics.median(times["peer"])
        gain = ratio(times["peer"], times["ours"])
        print(f"| {model} | {ours:.0f} | `{' '.join(options)}` | {theirs:.0f} | {gain:.2f} |", flush=True)


if __name__ == "__main__":
    main()
