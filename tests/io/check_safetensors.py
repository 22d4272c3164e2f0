"""Checks our safetensors reader and writer against PyPI's safetensors.

Usage: check_safetensors.py build/PRESET/tests/bin
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

DTYPES = ["bool", "uint8", "int16", "int32", "int64", "float16", "float32", "float64"]
SHAPES = [(), (3,), (0, 4), (2, 3, 5)]


def make_tensors() -> dict[str, NDArray[Any]]:
    random = np.random.default_rng(1)
    return {
        f"{dtype} \N{GREEK SMALL LETTER ETA} {shape}": np.array(random.uniform(0, 100, shape), dtype)
        for dtype in DTYPES
        for shape in SHAPES
    }


def check(copy: Path, folder: Path) -> None:
    theirs, ours = folder / "theirs", folder / "ours"
    tensors = make_tensors()
    save_file(tensors, theirs)
    subprocess.run([copy, theirs, ours], check=True)

    loaded = load_file(ours)
    assert loaded.keys() == tensors.keys()
    for name, tensor in tensors.items():
        np.testing.assert_array_equal(loaded[name], tensor, strict=True)
    with safe_open(ours, "numpy") as file:
        metadata = file.metadata()
    assert metadata["original"] == str(theirs)

    # The checksum outlives a rewrite in another order, but not an edit.
    save_file(tensors, theirs, metadata)
    subprocess.run([copy, theirs, ours], check=True)
    tensors.popitem()
    save_file(tensors, theirs, metadata)
    edited = subprocess.run([copy, theirs, ours], capture_output=True, check=False)
    assert b"does not match its checksum" in edited.stderr


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        check(Path(sys.argv[1]) / "copy_safetensors", Path(folder))
    print("safetensors and Partikern read each other's files")


if __name__ == "__main__":
    main()
