"""CPU time and peak memory of strop's commands, on generated models of 1,000 and 10,000 nodes.

Exits with 1 if either grows more than twice as fast as the model. That leaves room for n log n, and
for a graph that no longer fits the caches; quadratic growth is ten times as fast.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import scaling_models

ROOT = Path(__file__).resolve().parents[1]
GROWTH = 10
MOST_GROWTH = 2 * GROWTH
SAMPLES = 4
MOST_SECONDS = 120

# What follows the program's name. Each runs in the folder of the models.
COMMANDS = {
    "inspect": "inspect {model} --graph --explain --json report.json",
    "run": "run {model}",
    "bench": "bench {model} --json report.json --html report.html",
    "calibrate": "convert {model} --calibrate samples.npy -o out.tflite",
    "compile-m4": "compile {model} --target cortex-m4 -o out",
    "compile-m55": "compile {model} --target cortex-m55 -o out",
    "convert": "convert {model} --npu ethos-u55 -o out.tflite",
}


@dataclass(frozen=True)
class Usage:
    seconds: float
    mib: float


def measure(command: list[str], folder: Path) -> Usage:
    # A child of this process would report at least this process's memory.
    timer = ["time", "--format=%M", "--output=kib", "timeout", str(MOST_SECONDS)]
    with subprocess.Popen([*timer, *command], cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed, or took over {MOST_SECONDS} s")
    return Usage(usage.ru_utime + usage.ru_stime, int((folder / "kib").read_text()) / 1024)


def model_file(folder: Path, shape: str, nodes: int, kind: str) -> Path:
    path = folder / f"{shape}_{nodes}_{kind}"
    if not path.exists():
        scaling_models.write_model(shape, nodes, kind, path)
    return path


def run_benchmark(arguments: argparse.Namespace, folder: Path) -> bool:
    """Prints a row for each command and model, and returns whether all grow slowly enough."""
    sizes = (arguments.nodes, arguments.nodes * GROWTH)
    scaling_models.write_samples(folder / "samples.npy", SAMPLES)

    def least_usage(name: str, model: Path) -> Usage:
        command = [str(arguments.strop), *COMMANDS[name].format(model=model.name).split()]
        usages = [measure(command, folder) for _ in range(arguments.runs)]
        return min(usages, key=lambda usage: usage.seconds)

    columns = "".join(f"{size:>8,}" for size in sizes) + "   ratio"
    print(f"{'':34}{'CPU seconds':>24}{'peak MiB':>24}\n{'nodes':>34}{columns}{columns}")
    is_linear = True
    for name, shape, kind in itertools.product(arguments.command, arguments.shape, arguments.kind):
        if name == "calibrate" and not kind.startswith("float"):
            continue
        small, large = (least_usage(name, model_file(folder, shape, n, kind)) for n in sizes)
        slower, larger = large.seconds / small.seconds, large.mib / small.mib
        is_steep = max(slower, larger) > MOST_GROWTH
        is_linear &= not is_steep
        print(
            f"{name:12}{shape:10}{kind:12}{small.seconds:8.2f}{large.seconds:8.2f}{slower:8.1f}"
            f"{small.mib:8.0f}{large.mib:8.0f}{larger:8.1f}{'  STEEP' if is_steep else ''}",
            flush=True,
        )
    return is_linear


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--strop", type=Path, default=os.environ.get("STROP", ROOT / "build/release/strop")
    )
    for flag, choices in {
        "--command": list(COMMANDS),
        "--shape": list(scaling_models.SHAPES),
        "--kind": list(scaling_models.WRITERS),
    }.items():
        parser.add_argument(flag, nargs="+", choices=choices, default=choices)
    parser.add_argument("--nodes", type=int, default=1_000, help="of the smaller models")
    parser.add_argument("--runs", type=int, default=1, help="the fastest counts")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make or reuse the models here")
    arguments = parser.parse_args()
    arguments.strop = arguments.strop.resolve()

    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        return 0 if run_benchmark(arguments, folder) else 1


if __name__ == "__main__":
    sys.exit(main())
