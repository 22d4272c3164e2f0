"""Reads a device image with its vendor's tools, which must be on PATH."""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Kernel:
    registers: int
    spills: dict[str, int]  # by the vendor's name for each kind
    instructions: set[str] = field(default_factory=set)


@dataclass
class Image:
    kernels: dict[str, dict[str, Kernel]]  # by architecture and entry point
    ptx_architectures: set[str] = field(default_factory=set)


def run(*command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def sections(text: str, heading: str) -> list[tuple[str, str]]:
    """The one group of each match of `heading`, and the text up to the next."""
    parts = re.split(heading, text, flags=re.MULTILINE)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def number_after(label: str, text: str) -> int:
    found = re.search(rf"{re.escape(label)}:\s*(\d+)", text)
    if not found:
        sys.exit(f"The disassembler's output has changed: '{label}' is missing from\n{text}")
    return int(found[1])


def read_cuda_image(path: Path, disassemble: bool) -> Image:
    image, architecture_heading = Image({}), r"^arch = (\w+)"
    for kind, part in sections(run("cuobjdump", "-res-usage", path), r"^Fatbin (\w+) code:"):
        [(architecture, usage)] = sections(part, architecture_heading)
        if kind == "ptx":
            image.ptx_architectures.add(architecture)
            continue
        image.kernels[architecture] = {
            name: Kernel(number_after("REG", line), {label: number_after(label, line) for label in ("STACK", "LOCAL")})
            for name, line in sections(usage, r"^ Function (\w+):")
        }
    listings = sections(run("cuobjdump", "-sass", path), architecture_heading) if disassemble else []
    for architecture, listing in listings:
        for name, code in sections(listing, r"^\s*Function : (\w+)"):
            # /*0a40*/  @!P0 LDSM.16.M88.4 R4, [R2] ;
            image.kernels[architecture][name].instructions = set(re.findall(r"\*/ +(?:@\S+ +)?([A-Z][\w.]*)", code))
    return image


def read_code_object(path: Path, disassemble: bool) -> dict[str, Kernel]:
    kinds = ".vgpr_spill_count", ".sgpr_spill_count", ".private_segment_fixed_size"
    kernels = {}
    for entry in re.split(r"^  - ", run("llvm-readelf", "--notes", path), flags=re.MULTILINE):
        if name := re.search(r"^    \.name: +(\w+)", entry, flags=re.MULTILINE):
            kernels[name[1]] = Kernel(number_after(".vgpr_count", entry), {k: number_after(k, entry) for k in kinds})
    for symbol, code in sections(run("llvm-objdump", "-d", path), r"^\w+ <(\w+)>:") if disassemble else []:
        if symbol in kernels:
            kernels[symbol].instructions = set(re.findall(r"^\t(\w+)", code, flags=re.MULTILINE))
    return kernels


def read_hip_image(path: Path, disassemble: bool) -> Image:
    image, bundler = Image({}), ("clang-offload-bundler", "--type=o", f"--input={path}")
    with tempfile.TemporaryDirectory() as scratch:
        for target, architecture in re.findall(r"(\S+amdhsa--(\S+))", run(*bundler, "--list")):
            code_object = Path(scratch, architecture)
            run(*bundler, "--unbundle", f"--targets={target}", f"--output={code_object}")
            image.kernels[architecture] = read_code_object(code_object, disassemble)
    return image
