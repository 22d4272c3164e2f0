"""Runs commands before a deadline, each with a log, and notes what became of them."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PASSED, FAILED, NOT_RUN = "passed", "FAILED", "NOT RUN"


@dataclass
class Job:
    name: str
    command: Sequence[object]
    environment: Mapping[str, str] = field(default_factory=dict)  # beyond our own
    find_fault: Callable[[str], str] = lambda log: ""  # for programs that can fail and exit with 0

    def describe(self) -> str:
        return shlex.join([*(f"{name}={value}" for name, value in self.environment.items()), *map(str, self.command)])


@dataclass
class Result:
    name: str
    outcome: str
    note: str = ""
    seconds: float = 0
    command: str = ""
    log: str = ""


class Runner:
    def __init__(self, out: Path) -> None:
        self.out, self.deadline = out, 0.0
        self.children: list[subprocess.Popen[bytes]] = []
        (out / "logs").mkdir(parents=True, exist_ok=True)

    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    def log_of(self, name: str) -> Path:
        return self.out / "logs" / (re.sub(r"[^\w.]+", "-", name) + ".log")

    def read_log(self, name: str) -> str:
        return self.log_of(name).read_text(errors="replace")

    def start(self, job: Job, **pipes: Any) -> "subprocess.Popen[bytes]":
        with self.log_of(job.name).open("w") as log:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | pipes
            words, environment = list(map(str, job.command)), {**os.environ, **job.environment}
            child = subprocess.Popen(words, env=environment, start_new_session=True, bufsize=0, **streams)
        self.children.append(child)
        return child

    def stop(self, child: "subprocess.Popen[bytes]") -> None:
        """With whatever it has started."""
        if child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()

    def stop_all(self) -> None:
        self.deadline = 0
        for child in self.children:
            self.stop(child)

    def conclude(self, job: Job, fault: str, began: float) -> Result:
        seconds, log = round(time.monotonic() - began, 2), str(self.log_of(job.name).relative_to(self.out))
        return Result(job.name, FAILED if fault else PASSED, fault, seconds, job.describe(), log)

    def run(self, job: Job) -> Result:
        began = time.monotonic()
        if not self.seconds_left():
            return Result(job.name, NOT_RUN, "no time was left", command=job.describe())
        try:
            child = self.start(job)
            status = child.wait(self.seconds_left())
        except OSError as error:
            return self.conclude(job, str(error), began)
        except subprocess.TimeoutExpired:
            self.stop(child)
            return self.conclude(job, "it ran out of time", began)
        log = self.read_log(job.name)
        return self.conclude(job, f"exit status {status}: {last_line(log)}" if status else job.find_fault(log), began)


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:600]
