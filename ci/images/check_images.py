"""Holds device images against the lists of kernels, and against what each architecture should execute."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from machine_code import Image, Kernel, read_cuda_image, read_hip_image, run

ROOT = Path(__file__).resolve().parents[2]
LISTS = {"items": "PTK_KERNELS", "groups": "PTK_GROUP_KERNELS"}  # every other image has PTK_TILE_KERNELS

ANY_MATRIX_INSTRUCTION = r"(H|HG|I|D|Q)MMA\..*|v_mfma_.*"
# By image. The tile kernels must have these and no others. NVIDIA's would round float32, so they must have none there.
VOLTA = {"fp16": r"HMMA\.884\.F32\.F32\..*"}
AMPERE = {"fp16": r"HMMA\.16816\.F32", "bf16": r"HMMA\.16816\.F32\.BF16"}
CDNA = {
    "fp32": r"v_mfma_f32_16x16x4_?f32",
    "fp16": r"v_mfma_f32_16x16x16_?f16",
    "bf16": r"v_mfma_f32_16x16x16_?bf16(_1k)?",
}
MOST_REGISTERS = 256  # with more, one of AMD's SIMDs holds a single wave, and nothing hides its loads
NVIDIA_REGISTERS = 255  # a kernel with fewer has had no need to spill
MOST_FIT_STACK_BYTES = 512  # the calorimeter fits spill what they read once in a pass, but not their matrices
AMPERE_LOADS = "LDSM", "LDGSTS"  # ldmatrix and cp.async
AWAIT_TURN = "ACQBULK"  # griddepcontrol.wait


def matrix_instructions(architecture: str) -> dict[str, str]:
    if architecture.startswith("gfx"):
        return CDNA
    return VOLTA if capability(architecture) < 80 else AMPERE


def capability(architecture: str) -> int:
    return int(re.sub(r"\D", "", architecture))


def expand_list(name: str, header: str = "backends/simt/kernels.h") -> list[str]:
    """The first argument of each entry in one of the header's lists."""
    source = f'#include "{header}"\n#define FIRST(name, ...) name\n{name}(FIRST)\n'
    compiler = shlex.split(os.environ.get("CC") or "cc")
    return run(*compiler, "-E", "-P", f"-I{ROOT}", f"-I{ROOT}/core", "-", text=source).strip().splitlines()[-1].split()


def check_tile_kernel(kernel: Kernel, image_name: str, architecture: str) -> Iterator[str]:
    wanted = matrix_instructions(architecture).get(image_name)
    found = sorted(name for name in kernel.instructions if re.fullmatch(ANY_MATRIX_INSTRUCTION, name))
    if not kernel.instructions:
        yield "was not disassembled"
    if wanted and not found:
        yield "has no matrix instruction"
    yield from (f"has {name}, but must not" for name in found if not (wanted and re.fullmatch(wanted, name)))
    if wanted and matrix_instructions(architecture) is AMPERE:
        operations = {name.partition(".")[0] for name in kernel.instructions}
        yield from (f"has no {name}" for name in AMPERE_LOADS if name not in operations)


def check_nvidia_item_kernel(kernel: Kernel, entry: str) -> Iterator[str]:
    if entry.endswith("cal_fit"):
        if sum(kernel.spills.values()) > MOST_FIT_STACK_BYTES:
            yield f"has more than {MOST_FIT_STACK_BYTES} bytes outside its registers: {kernel.spills}"
    elif kernel.registers >= NVIDIA_REGISTERS:
        yield "takes every register, and may spill"


def check_kernel(kernel: Kernel | None, entry: str, image_name: str, architecture: str) -> Iterator[str]:
    if kernel is None:
        yield "is missing"
    elif image_name != "items":
        yield from (f"spills or uses a stack ({kind} is {size})" for kind, size in kernel.spills.items() if size)
        if kernel.registers > MOST_REGISTERS:
            yield f"takes {kernel.registers} registers, more than {MOST_REGISTERS}"
        if image_name not in LISTS:
            yield from check_tile_kernel(kernel, image_name, architecture)
    elif architecture.startswith("sm_"):
        yield from check_nvidia_item_kernel(kernel, entry)


def check_image(image: Image, name: str, architectures: list[str]) -> Iterator[str]:
    if architectures[0].startswith("sm_"):
        newest = f"sm_{max(map(capability, architectures))}"
        if newest not in image.ptx_architectures:
            yield f"{name} has no PTX of {newest}, which later chips need"
    entries = [f"ptk_{name}_{kernel}" for kernel in expand_list(LISTS.get(name, "PTK_TILE_KERNELS"))]
    for architecture in architectures:
        if architecture not in image.kernels:
            yield f"{name} has no code for {architecture}"
            continue
        for entry in entries:
            for fault in check_kernel(image.kernels[architecture].get(entry), entry, name, architecture):
                yield f"{entry} for {architecture} {fault}"
    # All entry points begin alike, and only these are disassembled.
    if name not in LISTS and all(each.startswith("sm_") and capability(each) >= 90 for each in architectures):
        for architecture, kernels in image.kernels.items():
            hasty = [entry for entry, kernel in kernels.items() if AWAIT_TURN not in kernel.instructions]
            yield from (f"{entry} for {architecture} does not wait for the kernel before it" for entry in hasty)


def read_images(folder: Path, architectures: list[str]) -> dict[str, Image]:
    read, suffix = (read_hip_image, "hipfb") if architectures[0].startswith("gfx") else (read_cuda_image, "fatbin")
    has_bf16 = all("bf16" in matrix_instructions(architecture) for architecture in architectures)
    paths = {name: folder / f"{name}.{suffix}" for name in expand_list("PTK_IMAGES") if has_bf16 or name != "bf16"}
    if missing := [path.name for path in paths.values() if not path.exists()]:
        sys.exit(f"{folder} lacks {', '.join(missing)}. Build the preset first.")
    with ThreadPoolExecutor() as pool:
        return dict(zip(paths, pool.map(lambda name: read(paths[name], name not in LISTS), paths), strict=True))


def print_registers(images: dict[str, Image], architecture: str) -> None:
    table: dict[str, dict[str, int]] = {}
    columns = [name for name in images if name != "items"]
    for name in columns:
        for entry, kernel in sorted(images[name].kernels.get(architecture, {}).items()):
            table.setdefault(entry.removeprefix(f"ptk_{name}_"), {})[name] = kernel.registers
    print(f"{'registers on ' + architecture:<24}", *(f"{name:>6}" for name in columns))
    for row, registers in table.items():
        print(f"  {row:<22}", *(f"{registers.get(name, ''):>6}" for name in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("architectures", nargs="+")
    parser.add_argument("--verbose", action="store_true", help="list the registers of each group kernel")
    args = parser.parse_args()
    images = read_images(args.folder, args.architectures)
    for architecture in args.architectures if args.verbose else []:
        print_registers(images, architecture)
    if faults := [fault for name, image in images.items() for fault in check_image(image, name, args.architectures)]:
        sys.exit("\n".join(faults))
    count = sum(len(image.kernels[args.architectures[0]]) for image in images.values())
    print(f"{count} kernels in {len(images)} images are as they should be for {' and '.join(args.architectures)}.")


if __name__ == "__main__":
    main()
