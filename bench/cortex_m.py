"""strop beside TensorFlow Lite Micro with CMSIS-NN, on the five MLPerf Tiny models.

Both sides are counted under QEMU by the same method, so the figures repeat exactly. The peer's come
from peer-baselines.json in the folder of public models. With no arguments it runs every table; for
one quick answer, try `--target cortex-m4 --model kws`.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
STROP = Path(os.environ.get("STROP", ROOT / "build/release/strop"))
SHARED = Path(os.environ.get("STROP_SHARED", ROOT.parent / "shared"))

MODELS = ["kws", "vww", "ic", "ad", "sww"]
TARGETS = ["cortex-m4", "cortex-m55", "cortex-m7", "cortex-m33", "cortex-m0plus"]
GOALS = ["balanced", "speed", "ram", "flash"]
TARGETS_FOR_EVERY_GOAL = ["cortex-m4", "cortex-m55"]
FIGURES = {"instructions": "instructions", "ram_bytes": "RAM bytes", "flash_bytes": "flash bytes"}


@dataclass(frozen=True)
class Comparison:
    model: str
    ours: dict[str, Any]
    peer: dict[str, Any]

    def gain(self, figure: str) -> float:
        return float(self.peer[figure] / self.ours[figure])


def measure(model: str, target: str, goal: str) -> dict[str, Any]:
    """On the input that the peer was counted on. The result has been checked byte for byte."""
    folder = SHARED / "models/mlperf-tiny"
    command = [str(STROP), "bench", str(folder / f"{model}.tflite"), "--json", "-"]
    command += ["--input", str(folder / "golden" / model / "input_0.npy")]
    command += ["--target", target, "--optimize", goal]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{process.stderr}")
    result: dict[str, Any] = json.loads(process.stdout)
    if not result["verified"]:
        sys.exit(f"{model} on {target} does not give the reference's bytes")
    return result


def print_table(target: str, goal: str, comparisons: list[Comparison]) -> None:
    print(f"\n{target}, --optimize {goal}")
    print(f"  strop: {', '.join(sorted({row.ours['compiler'] for row in comparisons}))}")
    peer_compilers = {row.peer["compiler"].split(" -D")[0] for row in comparisons}
    print(f"  peer:  {', '.join(sorted(peer_compilers))}")

    headings = "".join(f"{heading:>14}{'peer':>12}{'gain':>7}" for heading in FIGURES.values())
    print(f"  {'model':<9}{headings}{'est. cycles':>14}")
    for row in comparisons:
        cells = "".join(
            f"{row.ours[figure]:>14,}{row.peer[figure]:>12,}{row.gain(figure):>6.2f}x"
            for figure in FIGURES
        )
        print(f"  {row.model:<9}{cells}{row.ours['estimated_cycles']:>14,}")
    means = (
        statistics.geometric_mean(row.gain(figure) for row in comparisons) for figure in FIGURES
    )
    print(f"  {'geo. mean':<9}{''.join(f'{mean:>32.2f}x' for mean in means)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS)
    parser.add_argument("--model", action="append", choices=MODELS)
    parser.add_argument("--optimize", action="append", choices=GOALS)
    arguments = parser.parse_args()

    baselines = SHARED / "peer-baselines.json"
    if not baselines.is_file():
        sys.exit(f"{baselines} is missing. Set STROP_SHARED to the folder of public models.")
    peer = json.loads(baselines.read_text())["models"]
    models = arguments.model or MODELS

    def compare(model: str, target: str, goal: str) -> Comparison:
        return Comparison(model, measure(model, target, goal), peer[model][target])

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for target in arguments.target or TARGETS:
            runs_every_goal = not arguments.target and target in TARGETS_FOR_EVERY_GOAL
            for goal in arguments.optimize or (GOALS if runs_every_goal else GOALS[:1]):
                rows = [pool.submit(compare, model, target, goal) for model in models]
                print_table(target, goal, [row.result() for row in rows])


if __name__ == "__main__":
    main()
