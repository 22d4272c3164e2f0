"""Runs Partikern and its rivals, most of which answer in lines of JSON."""

import argparse
import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[2] / "build"

Report = dict[str, Any]


class CommandFailed(Exception):
    """Its text is the exit status and the command's last words."""


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("expected at least 1")
    return int(text)


def add_program_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--program", type=Path, default=BUILD / "cpu/bin/partikern", help="the path of partikern")


def run(command: Sequence[object], environment: Mapping[str, str] | None = None) -> str:
    """Returns the standard output. `environment` adds to our own."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, env={**os.environ, **(environment or {})}, capture_output=True, text=True)
    except OSError as error:
        raise CommandFailed(str(error)) from error
    if done.returncode:
        last_line = done.stderr.rstrip("-\n ").rpartition("\n")[2]
        raise CommandFailed(f"exit status {done.returncode}: {last_line}")
    return done.stdout


def ask(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Report:
    """Returns the last line of JSON."""
    lines = [line for line in run(command, environment).splitlines() if line.startswith("{")]
    if not lines:
        raise CommandFailed("it printed no JSON")
    report: Report = json.loads(lines[-1])
    return report


def describe_device(program: Path) -> Report:
    device: Report = ask([program, "info", "--device", "cpu", "--json"])["device"]
    return device
