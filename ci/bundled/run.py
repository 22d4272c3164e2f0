"""Tests and times Partikern on this machine's GPU, and writes the evidence. It needs no network."""

import argparse
import contextlib
import json
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from correctness import describe_device, run_tests, sanitize, verify_cases
from processes import FAILED, NOT_RUN, PASSED, Result, Runner
from session import BUNDLE, PROGRAM, CannotRun, Session
from speed import Benchmarks, print_comparison

FORMAT_VERSION = 1
PARTS = "tests", "verify", "sanitizer", "benchmarks"
SETTINGS = "PTK_GPU_KERNELS", "PTK_GPU_STREAMS", "PTK_EARLY_LAUNCH", "PTK_REPLAY", "PTK_CUBLAS", "CMOCKA_MESSAGE_OUTPUT"
MODELS = "cms", "cms:8", "clic", "clic:256"


class Stage(NamedTuple):
    name: str
    part: str  # as --only calls it
    share: int  # of the time; what a stage leaves goes to the next
    run: Callable[[], list[Result]]


def plan_stages(session: Session, benchmarks: Benchmarks) -> list[Stage]:
    stages = [
        Stage("tests", "tests", 26, lambda: run_tests(session)),
        Stage("verify", "verify", 5, lambda: verify_cases(session)),
        Stage("sanitizer", "sanitizer", 26, lambda: sanitize(session)),
        Stage("pytorch", "benchmarks", 14, benchmarks.wait_for_peers),
        Stage("benchmarks", "benchmarks", 22, benchmarks.compare),
        Stage("profile", "benchmarks", 4, benchmarks.profile),
    ]
    is_cuda = session.evidence["preset"].startswith("cuda")
    chosen = [
        stage for stage in stages if stage.part in session.options.only and (is_cuda or stage.part != "sanitizer")
    ]
    return [Stage("info", "", 3, lambda: describe_device(session)), *chosen]


def run_stage(stage: Stage) -> dict[str, Any]:
    began = time.monotonic()
    try:
        results = stage.run()
    except CannotRun as reason:
        results = [Result(stage.name, NOT_RUN, str(reason))]
    except (OSError, ValueError, KeyError) as error:  # such as a program's garbled output
        results = [Result(stage.name, FAILED, repr(error))]
    outcomes = {result.outcome for result in results}
    outcome = PASSED if outcomes == {PASSED} else FAILED if FAILED in outcomes else NOT_RUN
    seconds = round(time.monotonic() - began, 1)
    return {"name": stage.name, "outcome": outcome, "seconds": seconds, "commands": list(map(asdict, results))}


def save(evidence: dict[str, Any], path: Path) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(evidence, indent=2) + "\n")
    draft.replace(path)


def run_stages(session: Session, benchmarks: Benchmarks, path: Path) -> None:
    stages, evidence = plan_stages(session, benchmarks), session.evidence
    seconds_a_share = session.options.seconds / sum(stage.share for stage in stages)
    session.runner.deadline = time.monotonic()
    for stage in stages:
        session.runner.deadline += stage.share * seconds_a_share
        print(f"{stage.name}, within {session.runner.seconds_left():.0f} s", flush=True)
        evidence["stages"].append(run_stage(stage))
        save(evidence, path)
        if stage.name == "info" and "benchmarks" in session.options.only:
            with contextlib.suppress(CannotRun):  # their own stage will say so
                benchmarks.start_peers()
    evidence["outcome"] = PASSED if all(stage["outcome"] == PASSED for stage in evidence["stages"]) else FAILED
    save(evidence, path)


def print_summary(evidence: dict[str, Any], path: Path) -> None:
    most_notes = 4
    device = evidence["device"]["name"] if evidence["device"] else "no device"
    print(f"\n{evidence['preset']} at {evidence['commit']}, {device}, driver {evidence['driver'] or 'unknown'}")
    for stage in evidence["stages"]:
        faults = [command for command in stage["commands"] if command["outcome"] != PASSED]
        count = f"{len(stage['commands']) - len(faults)} of {len(stage['commands'])}"
        print(f"{stage['name']:<12}{stage['outcome']:<9}{count:>9}{stage['seconds']:7.0f} s")
        for fault in faults[:most_notes]:
            print(f"    {fault['name']}: {fault['note']}")
    if evidence["benchmarks"]:
        print_comparison(evidence["benchmarks"])
    print(f"\n{evidence['outcome']}{'' if evidence['all_parts'] else ', of the parts chosen'}. The evidence is {path}")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("run", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("evidence"), help="a folder for the evidence and the logs")
    parser.add_argument("--seconds", type=positive, default=470, help="for everything; 470 by default")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--models", nargs="+", default=MODELS, metavar="PRESET[:BATCH]", help=" ".join(MODELS))
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu", help="cpu is for trying the benchmarks out")
    jobs = max(1, min(8, len(os.sched_getaffinity(0)) // 2))
    parser.add_argument("--jobs", type=positive, default=jobs, help=f"tests that run at once; {jobs} here")
    return parser.parse_args()


def prepare_environment(device: str) -> None:
    """Settings of the caller's would change what is tested, and the evidence would not show it."""
    for name in SETTINGS:
        os.environ.pop(name, None)
    os.environ.update(PTK_NO_SKIP="1", PTK_TEST_DEVICE=device, PTK_TEST_PROGRAM=str(PROGRAM))
    os.environ.update(PTK_SOURCE_DIR=str(BUNDLE), PTK_SHARED_DIR=str(BUNDLE / "shared"))


def main() -> int:
    options = parse_options()
    path = options.out / "evidence.json"
    if path.exists():
        sys.exit(f"{path} exists. Remove it, or name another folder with --out.")
    prepare_environment(options.device)
    evidence = {
        "format_version": FORMAT_VERSION,
        **json.loads((BUNDLE / "bundle.json").read_text()),
        "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "outcome": "unfinished",
        "all_parts": set(options.only) == set(PARTS),
        **dict.fromkeys(("ran_on", "device", "driver", "build", "pytorch")),
        "benchmarks": [],
        "stages": [],
    }
    try:
        session = Session(options, Runner(options.out), evidence)
    except OSError as error:
        sys.exit(f"{error}. Name another folder with --out.")
    # Our children are in sessions of their own, so a signal does not reach them.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda caught, frame: sys.exit(128 + caught))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["TMPDIR"] = scratch
        try:
            run_stages(session, Benchmarks(session), path)
        finally:
            session.runner.stop_all()
    print_summary(evidence, path)
    return 0 if evidence["outcome"] == PASSED else 1


if __name__ == "__main__":
    sys.exit(main())
