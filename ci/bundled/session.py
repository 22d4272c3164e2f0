"""What the stages share: the bundle's layout, the user's options, and the evidence so far."""

import argparse
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processes import Job, Result, Runner

BUNDLE = Path(__file__).resolve().parents[1]
PROGRAM = BUNDLE / "bin/partikern"


class CannotRun(Exception):
    """Its text says why a stage was not run."""


@dataclass
class Session:
    options: argparse.Namespace
    runner: Runner
    evidence: dict[str, Any]

    def partikern(self, *words: object) -> list[object]:
        return [PROGRAM, *words, "--device", self.options.device]

    def run_together(self, jobs: Iterable[Job]) -> list[Result]:
        with ThreadPoolExecutor(self.options.jobs) as pool:
            try:
                return list(pool.map(self.runner.run, jobs))
            except BaseException:
                self.runner.stop_all()  # or the pool would wait for them
                raise

    def require_device(self) -> None:
        if not self.evidence["device"]:
            raise CannotRun("the device did not open")

    def dtypes(self) -> list[str]:
        """The device's fast type, and fp32."""
        self.require_device()
        return ["bf16" if "bf16" in self.evidence["device"]["dtypes"] else "fp16", "fp32"]

    def require_hardware(self) -> None:
        self.require_device()
        if self.evidence["ran_on"] == "emulated":
            raise CannotRun("the device is emulated")


def json_lines(text: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]
