"""Times JEDI-net beside the PyTorch version of ../shared or PTK_SHARED_DIR, in its split and its dense form.

Each form first tries its settings once. The fastest of each mode then takes turns with Partikern.
"""

import argparse
import statistics
import sys
from itertools import product
from pathlib import Path

from program import SHARED, CommandFailed, add_program_option, ask_all, positive
from race import Turn, command_turn, race, ratio

PEER = SHARED / "peer/jedinet_torch.py"
MODES = "infer", "train"
CHUNKS = {"split": (2, 10, 20, 50), "dense": (10, 25)}
OURS = "Partikern"


def list_settings(form: str) -> list[list[str]]:
    dtypes = ["fp32", "bf16"] if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else ["fp32"]
    return [
        ["--form", form, "--chunk", str(chunk), "--dtype", dtype, *compiles]
        for chunk, dtype, compiles in product(CHUNKS[form], dtypes, ([], ["--compile"]))
    ]


def find_fastest(peer: list[object], form: str) -> dict[str, list[str]]:
    """The options for each mode."""
    trials: dict[str, list[tuple[float, list[str]]]] = {mode: [] for mode in MODES}
    for options in list_settings(form):
        try:
            for report in ask_all([*peer, *options, "--warmup", 1, "--repeats", 2]):
                trials[report["mode"]].append((report["min_ms"], options))
                print(report["mode"], *options, report["min_ms"], "ms", file=sys.stderr, flush=True)
        except CommandFailed as error:
            print("warning: the peer FAILED with", *options, error, file=sys.stderr, flush=True)
    return {mode: min(times)[1] for mode, times in trials.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    parser.add_argument("--preset", choices=["n150_sum", "n100"], default="n150_sum")
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=3)
    args = parser.parse_args()
    if not PEER.exists():
        sys.exit(f"{PEER} is missing. Set PTK_SHARED_DIR.")
    work = ["--preset", args.preset, "--threads", args.threads]
    peer: list[object] = [sys.executable, "-B", PEER, "bench", *work]
    fastest = {form: find_fastest(peer, form) for form in CHUNKS}

    print("| Mode | Partikern, ms | PyTorch's settings | PyTorch, ms | Ratio |\n|---|---|---|---|---|")
    for mode in MODES:
        turns: list[Turn] = [command_turn(OURS, [args.program, "bench", "jedinet", *work, "--mode", mode])]
        for form, options in fastest.items():
            turns.append(command_turn(form, [*peer, *options[mode], "--mode", mode, "--warmup", 1, "--repeats", 3]))
        times = race(turns, args.rounds)
        for form, options in fastest.items():
            ours, theirs = statistics.median(times[OURS]), statistics.median(times[form])
            settings, gain = " ".join(options[mode]), ratio(times[form], times[OURS])
            print(f"| {mode} | {ours:.1f} | `{settings}` | {theirs:.0f} | {gain:.1f} |", flush=True)


if __name__ == "__main__":
    main()
