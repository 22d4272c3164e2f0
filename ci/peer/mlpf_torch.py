"""MLPF in plain PyTorch: the numerical and performance peer.

mlpf_torch.py check cases/mlpf_*.safetensors
mlpf_torch.py bench --preset cms --mode infer train --threads 2 [--dtype bf16] [--compile]
mlpf_torch.py bench --preset clic --mode onnx --onnx-path clic.onnx
mlpf_torch.py serve --preset cms --mode train --dtype bf16 --device cuda
mpirun -n 2 mlpf_torch.py ddp /tmp --preset clic --batch 8 --threads 1 </dev/null
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from mlpf_bench import bench
from mlpf_config import PRESETS
from mlpf_ddp import serve_ddp
from mlpf_serve import serve
from timing import add_options


def check(args: argparse.Namespace) -> int:
    import mlpf_reference  # timing does without safetensors

    return mlpf_reference.check(args)


def add_work_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--preset", choices=PRESETS, default="clic")
    parser.add_argument("--batch", type=int, help="events per batch")
    parser.add_argument("--elements", type=int, help="padded length")
    parser.add_argument("--width", type=int, help="model width, a multiple of the head size 16")
    parser.add_argument("--min-fill", type=float, default=1.0, help="shortest event as a fraction of the padded length")
    add_options(parser, repeats=7)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)

    checker = commands.add_parser("check", help="compare with reference vectors")
    checker.add_argument("files", nargs="+", type=Path)
    checker.add_argument("--dtype", choices=["fp32", "fp64"], default="fp32")
    checker.set_defaults(command=check)

    timer = commands.add_parser("bench", help="time a production-size model; one JSON line per mode")
    add_work_options(timer)
    timer.add_argument("--mode", nargs="+", choices=["infer", "train", "onnx"], default=["infer", "train"])
    timer.add_argument("--compile", action="store_true", help="use torch.compile")
    timer.add_argument("--onnx-path", type=Path, help="keep the exported model here")
    timer.set_defaults(command=bench)

    server = commands.add_parser("serve", help="prepare every way to run a model, and time them for each line of input")
    add_work_options(server)
    server.add_argument("--mode", choices=["infer", "train"], required=True)
    server.add_argument("--skip-compiled", dest="compile", action="store_false", help="leave out torch.compile")
    server.set_defaults(command=serve)

    ddp = commands.add_parser("ddp", help="time DistributedDataParallel at several settings; --batch is a rank's")
    ddp.add_argument("folder", type=Path, help="where the ranks meet")
    add_work_options(ddp)
    ddp.add_argument("--skip-compiled", dest="compile", action="store_false", help="leave out torch.compile")
    ddp.set_defaults(command=serve_ddp)

    args = parser.parse_args()
    return int(args.command(args))


if __name__ == "__main__":
    sys.exit(main())
