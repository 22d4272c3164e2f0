"""Times Partikern beside its peers, and prints the tables of docs/performance.md. It does not fail on speed."""

import argparse
import csv
import sys
import tempfile
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

import speed_chart
from mlpf_config import PRESETS
from program import (
    BUILD,
    CommandFailed,
    add_program_option,
    ask,
    ask_all,
    describe_device,
    positive,
    prepare_environment_for_peers,
    run,
)
from race import PEER, Rounds, Turn, command_turn, compile_peer, peak_turn, peer_turns, race, ratio

MODES = "infer", "train"
# Forward matrix operations for an element: a constant part, and one for each element of its event.
FLOPS = {"cms": (4.496e6, 3072), "clic": (4.475e6, 3072), "cms-gnn-v3": (1.67e6, 0)}
# The speed-ups aimed at, for inference and training.
TARGETS = {
    ("avx512", "fp32"): {"cms": (2.0, 3.2), "clic": (1.9, 2.6), "cms-gnn-v3": (3.0, 3.0)},
    ("avx512", "bf16"): {"cms": (3.2, 4.0), "clic": (2.5, 2.8), "cms-gnn-v3": (3.0, 3.0)},
    ("avx2", "fp32"): {"cms": (1.7, 2.0), "clic": (1.6, 1.7), "cms-gnn-v3": (2.5, 2.5)},
}
USUAL_ELEMENTS, LARGE_EVENT, GROWTH = 4096, 40960, 10
PRODUCT_SHAPES = (4096, 256, 256), (4096, 256, 512), (4096, 128, 128)
TOY_TRAINING = "--preset clic --data toy:clic --steps 1500 --dtype bf16"
PEAK = "peak"


class Work(NamedTuple):
    preset: str
    mode: str
    threads: int
    batch: int
    elements: int
    min_fill: float = 1.0

    def __str__(self) -> str:
        return f"`{self.preset}` {self.mode}"

    def options(self) -> list[object]:
        """Partikern and the peer take the same."""
        return [word for name, value in self._asdict().items() for word in (f"--{name.replace('_', '-')}", value)]

    def megaflops(self) -> float | None:
        if self.preset not in FLOPS or self.min_fill != 1:
            return None
        constant, for_each = FLOPS[self.preset]
        passes = 3 if self.mode == "train" else 1
        return passes * self.batch * self.elements * (constant + for_each * self.elements) / 1e6


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print(f"|{'---|' * len(columns)}")


class Session:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.device = args, describe_device(args.program)

    def timing(self, work: Work) -> list[object]:
        """Small work is repeated more often, so that a turn is not over before the processor has warmed up."""
        times = max(1, USUAL_ELEMENTS // (work.batch * work.elements))
        return ["--warmup", times * self.args.warmup, "--repeats", times * self.args.repeats]

    def work(self, preset: str, mode: str) -> Work:
        return Work(preset, mode, self.args.threads, *PRESETS[preset][1:])

    def cases(self) -> list[Work]:
        return [self.work(*case) for case in self.args.case or product(FLOPS, MODES)]

    def command(self, work: Work) -> list[object]:
        return [self.args.program, "bench", "mlpf", "--device", "cpu", *work.options()]

    def turn(self, name: str, work: Work, *options: object) -> Turn:
        return command_turn(name, [*self.command(work), *self.timing(work), *options])

    def race_peers(self, work: Work, dtypes: Sequence[str]) -> Rounds:
        """Our figures are named by their type alone. The peers' fp32 always runs, since it may beat their bf16."""
        options = [*work.options(), *self.timing(work), *(["--skip-compiled"] if self.args.skip_compiled else [])]
        ours = [self.turn(dtype, work, "--dtype", dtype) for dtype in dtypes]
        with peer_turns(options, sorted({"fp32", *dtypes})) as peers:
            figures = race([*peers, *ours, peak_turn(PEAK, work.threads)], self.args.rounds)
        if self.args.verbose:
            for name, rounds in figures.items():
                print(f"{work} {name}:", *(f"{figure:.1f}" for figure in rounds), file=sys.stderr)
        return figures

    def find_target(self, work: Work, dtype: str) -> float | None:
        targets = TARGETS.get((self.device["kernels"].removesuffix("bf16"), dtype), {}).get(work.preset)
        is_standard = work == self.work(work.preset, work.mode) and work.threads == 2
        return targets[MODES.index(work.mode)] if targets and is_standard else None

    def compare(self, title: str, works: Sequence[Work], dtypes: Sequence[str]) -> list[speed_chart.Bar]:
        print_heading(title, "Work", "Type", "ms", "Fastest peer", "Its ms", "Speed-up", "Target", "Of the peak")
        bars = []
        for work in works:
            figures, megaflops = self.race_peers(work, dtypes), work.megaflops()
            for dtype in dtypes:
                ours = figures[dtype]
                _, best = min(
                    (median(ms), name) for name, ms in figures.items() if name.endswith((" fp32", f" {dtype}"))
                )
                speed_up, target = ratio(figures[best], ours), self.find_target(work, dtype)
                share = f"{ratio([megaflops / ms for ms in ours], figures[PEAK]).median:.0%}" if megaflops else ""
                times = f"{median(ours):.1f}", best, f"{median(figures[best]):.1f}"
                print_row(work, dtype, *times, f"{speed_up:.2f}", target or "", share)
                bars.append(speed_chart.Bar(f"{work.preset} {work.mode}", dtype, speed_up, target))
        return bars


def report_speed(s: Session) -> None:
    bars = s.compare("Speed", s.cases(), s.args.dtype)
    if s.args.chart:
        machine = f"{s.device['name']}, {s.device['kernels']}, {s.args.threads} threads"
        s.args.chart.write_text(speed_chart.draw(f"Speed-up over the fastest peer ({machine})", bars))


def report_ragged(s: Session) -> None:
    works = [s.work("clic", mode)._replace(min_fill=0.3) for mode in MODES]
    s.compare("Events of 30% to 100% of the padded length", works, ["fp32"])


def report_small(s: Session) -> None:
    s.compare("One event of 128 elements, on one thread", [Work("clic", "infer", 1, 1, 128)], ["fp32"])


def report_threads(s: Session) -> None:
    print_heading(f"{s.args.threads} threads against one", "Work", "Speed-up", "Of the peak's speed-up")
    for work in s.cases():
        turns = [s.turn("one", work._replace(threads=1)), peak_turn("peak of one", 1)]
        figures = race([*turns, s.turn("all", work), peak_turn(PEAK, work.threads)], s.args.rounds)
        ours = [one / many for one, many in zip(figures["one"], figures["all"], strict=True)]
        peaks = [many / one for one, many in zip(figures["peak of one"], figures[PEAK], strict=True)]
        print_row(work, f"{median(ours):.2f}", f"{ratio(ours, peaks):.0%}")


def report_memory(s: Session) -> None:
    print_heading("Peak memory in MB; PyTorch's without its size at the start", "Work", "Partikern", "PyTorch", "Ratio")
    for work in s.cases():
        peer = [*PEER, "bench", *work.options(), "--warmup", 1, "--repeats", 2, "--allocator", "stock"]
        report = ask(peer)
        ours, theirs = ask(s.command(work))["peak_rss_mb"], report["peak_rss_mb"] - report["base_rss_mb"]
        print_row(work, ours, theirs, f"{ours / theirs:.2f}")


def report_large(s: Session) -> None:
    columns = f"Peak MB at {LARGE_EVENT:,} elements", f"Time for {GROWTH} times the elements"
    print_heading("Inference on one large event", "Preset", *columns)
    for work in (s.work(preset, "infer") for preset in ("cms", "cms-gnn", "cms-gnn-v3")):
        memory = ask([*s.command(work._replace(elements=LARGE_EVENT)), "--warmup", 0, "--repeats", 1])
        growth = "quadratic"
        if PRESETS[work.preset][0].conv_type == "gnn_lsh":
            larger = work._replace(elements=GROWTH * work.elements)
            figures = race([s.turn("usual", work), s.turn("larger", larger)], s.args.rounds)
            growth = f"{ratio(figures['larger'], figures['usual']):.1f}"
        print_row(f"`{work.preset}`", memory["peak_rss_mb"], growth)


def report_products(s: Session) -> None:
    onednn, layers = BUILD / "toolchains/onednn", s.args.program.parents[1]
    libraries = [next(layers.rglob(f"libptk_{name}.a")) for name in ("backends", "host", "ops", "hal", "base")]
    paths = [f"-I{BUILD.parent / folder}" for folder in (".", "core", "include")]
    peer = [f"-I{onednn}/include", f"-L{onednn}/lib", f"-Wl,-rpath,{onednn}/lib", "-ldnnl"]
    program = compile_peer("products", "-ffp-contract=fast", *paths, *libraries, *peer, "-lm", "-pthread")
    columns = "Forward", "Input's gradient", "Weights' gradient"
    print_heading("Products on one thread, as a share of the peak (oneDNN's)", "Rows x inputs x outputs", *columns)
    for shape in PRODUCT_SHAPES:
        reports = ask_all([program, *shape], {"OMP_NUM_THREADS": "1"})
        print_row(" x ".join(map(str, shape)), *(f"{r['ours']:.0%} ({r['onednn']:.0%})" for r in reports))


def report_types(s: Session) -> None:
    print_heading("Time in one type over that in another", "Work", "bf16 over int8", "With AVX2 alone, bf16 over fp32")
    for work in s.cases():
        command = [*s.command(work), *s.timing(work)]
        turns = [command_turn(d, ["env", "PTK_CPU_ISA=avx2", *command, "--dtype", d]) for d in ("fp32", "bf16")]
        turns = turns if s.device["kernels"].startswith("avx") else []
        if work.mode == "infer":
            turns += [s.turn("fastest bf16", work, "--dtype", "bf16"), s.turn("int8", work, "--int8")]
        figures = race(turns, s.args.rounds)
        pairs = ("fastest bf16", "int8"), ("bf16", "fp32")
        print_row(work, *(f"{ratio(figures[a], figures[b]):.2f}" if a in figures else "" for a, b in pairs))


def read_classes(path: Path) -> dict[tuple[str, str], str]:
    with path.open() as file:
        return {(row["event"], row["element"]): row["cls_id"] for row in csv.DictReader(file)}


def report_agreement(s: Session) -> None:
    def partikern(*words: object) -> list[object]:
        return [s.args.program, *words, "--device", "cpu", "--threads", s.args.threads, "--json"]

    types = {"fp32": ["--dtype", "fp32"], "bf16": ["--dtype", "bf16"], "int8": ["--int8", "toy:clic"]}
    columns = "Type", "Elements of another class than in fp32", "Median jet response", "Its interquartile range"
    with tempfile.TemporaryDirectory() as scratch:
        model = s.args.toy_model or Path(scratch, "run")
        if not s.args.toy_model:
            run(partikern("train", "mlpf", *TOY_TRAINING.split(), "--out", model))
        print_heading("`clic` on 1,000 held-out toy events", *columns)
        for name, options in types.items():
            work = ["--model", model, "--data", "toy:clic", "--split", "test", "--events", 1000, *options]
            elements = ask(partikern("infer", *work, "--out", Path(scratch, f"{name}.csv")))["elements"]
            classes = [read_classes(Path(scratch, f"{each}.csv")) for each in ("fp32", name)]
            changed = {element for element, _ in classes[0].items() ^ classes[1].items()}
            jets = ask(partikern("evaluate", *work, "--out", Path(scratch, name)))["jet_pt_response"]["target_to_pred"]
            print_row(name, f"{len(changed) / elements:.3%}", f"{jets['med']:.4f}", f"{jets['iqr']:.4f}")


SECTIONS: dict[str, Callable[[Session], None]] = {
    "speed": report_speed,
    "products": report_products,
    "ragged": report_ragged,
    "small": report_small,
    "threads": report_threads,
    "memory": report_memory,
    "large": report_large,
    "types": report_types,
    "agreement": report_agreement,
}


def parse_case(text: str) -> tuple[str, str]:
    preset, _, mode = text.partition(":")
    if preset not in PRESETS or mode not in MODES:
        raise argparse.ArgumentTypeError(f"expected PRESET:infer or PRESET:train, with one of {', '.join(PRESETS)}")
    return preset, mode


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="these tables")
    parser.add_argument(
        "--case",
        type=parse_case,
        action="append",
        metavar="PRESET:MODE",
        help=f"by default those of {', '.join(FLOPS)}",
    )
    parser.add_argument("--dtype", nargs="+", choices=["fp32", "bf16"], default=["fp32", "bf16"], help="for speed")
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=5, help="turns that each program gets")
    parser.add_argument("--warmup", type=positive, default=1, help="untimed runs in a turn")
    parser.add_argument("--repeats", type=positive, default=3, help="timed runs in a turn")
    parser.add_argument("--skip-compiled", action="store_true", help="leave out torch.compile, which is slow to start")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups")
    parser.add_argument("--toy-model", type=Path, metavar="RUN", help=f"for agreement; by default from {TOY_TRAINING}")
    parser.add_argument("--verbose", action="store_true", help="show every contender's rounds")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    prepare_environment_for_peers()
    try:
        session = Session(args)
        print(f"{session.device['name']}, {session.device['kernels']} kernels, {args.threads} threads")
        print(f"rounds: {args.rounds}, timed runs in each: {args.repeats}", flush=True)
        for name in args.only:
            SECTIONS[name](session)
    except CommandFailed as error:
        sys.exit(f"A contender failed, with {error}")


if __name__ == "__main__":
    main()
