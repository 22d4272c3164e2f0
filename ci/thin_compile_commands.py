"""Merges compilation databases, keeping one command for each source, since clang-tidy runs all that it finds.

Vector kernels are compiled once for each instruction set. They keep the set that has the most code of its own, except
that the smallest sources take the others, so that every set's header is checked.

Usage: thin_compile_commands.py FROM_FOLDER... TO_FOLDER
"""

import json
import re
import shlex
import sys
from collections import defaultdict
from pathlib import Path

DATABASE = "compile_commands.json"
RICHEST_HEADERS = ("avx512bf16.h",)
GCC_ONLY_OPTIONS = ("-fno-tree-loop-distribute-patterns",)

Command = dict[str, str]


def chosen_headers(command: Command) -> tuple[str, ...]:
    """The names of the headers that definitions such as PTK_ISA_HEADER choose."""
    return tuple(re.findall(r"-DPTK_\w+_HEADER=\S*?(\w+\.h)", command["command"]))


def for_clang_tidy(command: Command) -> Command:
    """It would take a macro's <folder/header> for arithmetic, so those get quotes."""
    words = (word for word in shlex.split(command["command"]) if word not in GCC_ONLY_OPTIONS)
    return command | {"command": shlex.join(re.sub(r"^(-D\w+)=<(.*)>$", r'\1="\2"', word) for word in words)}


def thin(commands: list[Command]) -> list[Command]:
    by_source: dict[Path, list[Command]] = defaultdict(list)
    for command in commands:
        by_source[Path(command["file"])].append(command)

    seen: set[tuple[str, ...]] = set()
    kept = []
    for source in sorted(by_source, key=lambda path: (path.stat().st_size, path)):
        variants = {chosen_headers(command): command for command in reversed(by_source[source])}
        headers = min(variants, key=lambda names: (names in seen, names != RICHEST_HEADERS, names))
        seen.add(headers)
        kept.append(for_clang_tidy(variants[headers]))
    return kept


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    *originals, thinned = (Path(folder) / DATABASE for folder in sys.argv[1:])
    thinned.parent.mkdir(exist_ok=True)
    commands = [command for original in originals for command in json.loads(original.read_text())]
    thinned.write_text(json.dumps(thin(commands), indent=2))


if __name__ == "__main__":
    main()
