"""Holds the images of OpenMP and of Level Zero against the lists of kernels.

Usage: check_portable.py PRESET BUILD_FOLDER
"""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from check_images import LISTS, expand_list
from machine_code import run


def cached_setting(build: Path, name: str) -> str:
    found = re.search(rf"^{name}:\w+=(.*)", (build / "CMakeCache.txt").read_text(), flags=re.MULTILINE)
    return found[1] if found else ""


def check_openmp(build: Path) -> Iterator[str]:
    header = "backends/openmp/arguments.h"
    wanted = expand_list("PTK_KERNELS", header) + expand_list("PTK_TILED_KERNELS", header)
    for architecture in cached_setting(build, "PTK_ARCHITECTURES").split(";"):
        images = sorted((build / "images").glob(f"*{architecture}.img"))
        if not images:
            yield f"there is no image for {architecture or 'the host'}"
        for image in images:
            symbols = run("readelf", "--wide", "--syms", image)
            found = re.findall(r" FUNC .* __omp_offloading_\w+?_ptk_region_(\w+)_l\d+$", symbols, flags=re.MULTILINE)
            yield from (f"{image.name} lacks {name}" for name in wanted if name not in found)
            print(f"{image.name} has {len(set(found))} kernels.")


def compile_for_ponte_vecchio(image: Path, build: Path, entries: list[str]) -> list[str]:
    """Returns the faults. The flags are those that the program gives the driver."""
    flags = cached_setting(build, "PTK_BUILD_FLAGS" if image.stem in LISTS else "PTK_TILE_BUILD_FLAGS")
    with tempfile.TemporaryDirectory() as scratch:
        binary, parts = Path(scratch, "native"), Path(scratch, "parts")
        output = ("-out_dir", scratch, "-output", binary.name, "-output_no_suffix")
        log = run("ocloc", "compile", "-file", image, "-spirv_input", "-device", "pvc", "-options", flags, *output)
        print(f"ocloc builds {image.name}, and {log.count('spilled')} of its {len(entries)} kernels spill.")
        if not image.stem.endswith("_xmx"):
            return []
        # It looks for its disassembler by a name that only a development package has.
        for library in Path("/usr/lib").glob("*/libiga64.so.1"):
            Path(scratch, "libiga64.so").symlink_to(library)
        run("env", f"LD_LIBRARY_PATH={scratch}", "ocloc", "disasm", "-file", binary, "-device", "pvc", "-dump", parts)
        multiply = " ".join(path.name for path in parts.glob("*.asm") if "dpas" in path.read_text())
    return [f"{entry} has no matrix instruction" for entry in entries if f"{entry}_KernelHeap" not in multiply]


def check_spirv(image: Path, build: Path) -> list[str]:
    name = image.stem.removesuffix("_xmx")
    entries = [f"ptk_{name}_{kernel}" for kernel in expand_list(LISTS.get(name, "PTK_TILE_KERNELS"))]
    run("spirv-val", image)
    found = re.findall(r'OpEntryPoint Kernel \S+ "(\w+)"', run("spirv-dis", image))
    faults = [f"{image.name} lacks {entry}" for entry in entries if entry not in found]
    if os.environ.get("PTK_EVERY_IMAGE") == "1" or image.stem == "bf16_xmx":
        faults += compile_for_ponte_vecchio(image, build, entries)
    return faults


def check_level_zero(build: Path) -> Iterator[str]:
    images = [build / "images" / f"{name}.spv" for name in [*expand_list("PTK_IMAGES"), "bf16_xmx", "fp16_xmx"]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for faults in pool.map(lambda image: check_spirv(image, build), images):
            yield from faults


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    check = check_level_zero if sys.argv[1] == "level-zero" else check_openmp
    if faults := list(check(Path(sys.argv[2]))):
        sys.exit("\n".join(faults))
    print(f"The images of {sys.argv[1]} hold every kernel.")


if __name__ == "__main__":
    main()
