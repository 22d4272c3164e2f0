"""The stages that ask whether the results are right."""

import os
import re
import shutil
from pathlib import Path

from processes import NOT_RUN, PASSED, Job, Result
from session import BUNDLE, CannotRun, Session, json_lines

DRIVER_VERSIONS = Path("/proc/driver/nvidia/version"), Path("/sys/module/amdgpu/version")
CONFORMANCE = BUNDLE / "bin/test_gpu_conformance"
TILE_TESTS = "the_listed*", "linear*", "attention*", "convolutions*", "messages*"  # the longest first
SANITIZER_TOOLS = "memcheck", "racecheck", "synccheck", "initcheck"


def describe_device(session: Session) -> list[Result]:
    def find_fault(log: str) -> str:
        return "" if json_lines(log) else "it printed no JSON"

    results = [session.runner.run(Job("info", session.partikern("info", "--json"), find_fault=find_fault))]
    if results[0].outcome != PASSED:
        return results
    info = json_lines(session.runner.read_log("info"))[-1]
    device = info["device"]
    ran_on = "emulated" if "(emulated)" in device["name"] else "cpu" if device["backend"] == "cpu" else "hardware"
    session.evidence.update(build=info["build"], device=device, ran_on=ran_on)
    if ran_on == "hardware" and device["backend"] == "cuda" and shutil.which("nvidia-smi"):
        query = Job("driver", ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"])
        if session.runner.run(query).outcome == PASSED:
            session.evidence["driver"] = session.runner.read_log(query.name).partition("\n")[0]
    for path in DRIVER_VERSIONS:
        if ran_on == "hardware" and not session.evidence["driver"] and path.exists():
            session.evidence["driver"] = path.read_text().partition("\n")[0]
    return results


def find_skipped_test(log: str) -> str:
    if "[  SKIPPED ]" in log:
        return "a test was skipped"
    return "" if re.search(r"\[  PASSED  \] [1-9]", log) else "no test ran"


def run_tests(session: Session) -> list[Result]:
    session.require_device()
    commands: list[list[object]] = [[CONFORMANCE, kernels] for kernels in ("group", "large", "item")]
    commands.append([CONFORMANCE, "small", "linear:*"])
    commands += [[test] for test in sorted(BUNDLE.glob("bin/test_gpu_*")) + sorted(BUNDLE.glob("bin/test_cli_*"))]
    commands.remove([CONFORMANCE])
    commands.append([BUNDLE / "bin/test_gpu_collectives", "ucx"])
    # UCX's libraries do not find each other by themselves.
    libraries = {"LD_LIBRARY_PATH": ":".join(filter(None, [str(BUNDLE / "lib"), os.environ.get("LD_LIBRARY_PATH")]))}
    return session.run_together(Job(name_of(words), words, libraries, find_skipped_test) for words in commands)


def name_of(command: list[object]) -> str:
    return " ".join(word.stem if isinstance(word, Path) else str(word) for word in command)


def own_cases() -> list[Path]:
    return sorted(BUNDLE.glob("cases/*.safetensors"))


def workload_of(case: Path) -> str:
    names = case.stem.partition("_")[0], case.parent.name
    return next((name for name in ("ecal", "hcal", "jedinet", "cosmoflow", "deepcam") if name in names), "mlpf")


def verify_job(session: Session, case: Path, dtype: str) -> Job:
    def find_fault(log: str) -> str:
        return "" if f"{case.name}: passed" in log else "nothing was compared"

    command = session.partikern("verify", workload_of(case), case, "--dtype", dtype)
    return Job(f"verify {case.stem} {dtype}", command, find_fault=find_fault)


def comparable_dtypes(session: Session, case: Path) -> list[str]:
    """In 16 bits a live hash moves elements between bins, and the loss then agrees only by luck."""
    has_live_hash = "gnn_lsh" in case.stem and "default_bins" not in case.stem
    return ["fp32"] if has_live_hash or workload_of(case) != "mlpf" else session.dtypes()


def verify_cases(session: Session) -> list[Result]:
    upstream = BUNDLE / "shared/reference"
    cases = own_cases() + sorted(upstream.glob("*/*.safetensors"))
    jobs = [verify_job(session, case, dtype) for case in cases for dtype in comparable_dtypes(session, case)]
    missing = [] if upstream.exists() else [Result("upstream's cases", NOT_RUN, "the bundle was made without them")]
    return session.run_together(jobs) + missing


def under_sanitizer(sanitizer: str, tool: str, job: Job) -> Job:
    def find_fault(log: str) -> str:
        is_clean = re.search(r"^=+ (ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)", log, flags=re.MULTILINE)
        return job.find_fault(log) if is_clean else "the sanitizer gave no clean summary"

    command = [sanitizer, "--tool", tool, "--error-exitcode", 1, "--print-limit", 20, *job.command]
    return Job(f"{tool} {job.name}", command, find_fault=find_fault)


def sanitize(session: Session) -> list[Result]:
    session.require_hardware()
    toolkit = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda", "bin")
    sanitizer = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path=toolkit)
    if not sanitizer:
        raise CannotRun("compute-sanitizer is neither on PATH nor in CUDA_HOME")

    def test(*command: object) -> Job:
        return Job(name_of(list(command)), command, find_fault=find_skipped_test)

    # The first of these starts every group kernel, and the models bring item kernels and a real arena.
    subjects = [test(BUNDLE / "bin/test_gpu_tiles", pattern) for pattern in TILE_TESTS]
    subjects += [verify_job(session, case, comparable_dtypes(session, case)[0]) for case in own_cases()]
    jobs = [under_sanitizer(sanitizer, tool, job) for job in subjects for tool in SANITIZER_TOOLS]
    # Only the conformance suite has runs in which a buffer ends with its tensor.
    patterns = "*whole chunks*", "*short segments*", "*quads*"
    jobs += [under_sanitizer(sanitizer, "memcheck", test(CONFORMANCE, "group", pattern)) for pattern in patterns]
    return session.run_together(jobs)
