"""strop beside TensorFlow Lite Micro with CMSIS-NN, on the five MLPerf Tiny models.

Both sides are simulated from a trace under QEMU, so the figures repeat exactly. The peer's come
from tflite_micro.toml. With no arguments it runs every table; for one quick answer, try
`--target stm32l4r5 --model kws`.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import tomllib
from places import ROOT, STROP, shared

PEER = tomllib.loads((ROOT / "bench/tflite_micro.toml").read_text())
MODELS = ["kws", "vww", "ic", "ad", "sww"]
GOALS = ["balanced", "speed", "ram", "flash"]
TARGETS_FOR_EVERY_GOAL = ["cortex-m4", "cortex-m55"]
FIGURES = {"estimated_cycles": "cycles", "ram_bytes": "RAM bytes", "flash_bytes": "flash bytes"}

# Each target's core and memory model among the peer's figures.
TARGETS = {
    "stm32l4r5": ("cortex-m4", "stm32l4_dual_bank"),
    "stm32l4r5-single-bank": ("cortex-m4", "stm32l4_single_bank"),
    "stm32f407": ("cortex-m4", "stm32f4"),
    "nrf52840": ("cortex-m4", "nrf52840"),
    "stm32u575": ("cortex-m33", "stm32u5"),
    "rp2350": ("cortex-m33", "rp2350"),
    "stm32h7a3": ("cortex-m7", "cached_flash_16k"),
    "stm32g0b1": ("cortex-m0plus", "stm32g0"),
    "rp2040": ("cortex-m0plus", "rp2040"),
    "cortex-m4": ("cortex-m4", "no_wait_states"),
    "cortex-m55": ("cortex-m55", "no_wait_states"),
}

# The least milliseconds of any submission to MLPerf Tiny's closed division, up to v1.4, on the
# board with that chip (github.com/mlcommons).
PUBLISHED_MS = {
    "stm32l4r5-single-bank": {"kws": 43.19, "vww": 88.93, "ic": 165.1, "ad": 4.052},
    "stm32u575": {"kws": 29.0, "vww": 59.27, "ic": 104.3, "ad": 3.091},
    "stm32h7a3": {"kws": 11.32, "vww": 23.8, "ic": 40.84, "ad": 1.083},
    "stm32g0b1": {"kws": 474.6, "vww": 1414, "ic": 1522, "ad": 40.89},
}
# A board's cycles over the simulated ones, for a submission whose code is public.
BOARD_FACTOR = 1.09


@dataclass(frozen=True)
class Comparison:
    model: str
    ours: dict[str, Any]
    peer: dict[str, Any]

    def gain(self, figure: str) -> float:
        return float(self.peer[figure] / self.ours[figure])


def measure(model: str, target: str, goal: str) -> dict[str, Any]:
    """The result has been checked byte for byte."""
    folder = shared("models/mlperf-tiny")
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
    print(f"  {'model':<12}{headings}")
    for row in comparisons:
        cells = "".join(
            f"{row.ours[figure]:>14,}{row.peer[figure]:>12,}{row.gain(figure):>6.2f}x"
            for figure in FIGURES
        )
        print(f"  {row.model:<12}{cells}")
    without_vww = [row for row in comparisons if row.model != "vww"]
    for title, rows in [("geo. mean", comparisons), ("without vww", without_vww)]:
        if len(rows) > 1:
            means = (statistics.geometric_mean(row.gain(key) for row in rows) for key in FIGURES)
            print(f"  {title:<12}{''.join(f'{mean:>32.2f}x' for mean in means)}", flush=True)


def print_published(target: str, comparisons: list[Comparison]) -> None:
    published = PUBLISHED_MS.get(target, {})
    leads = {
        row.model: published[row.model] / (BOARD_FACTOR * row.ours["estimated_ms"])
        for row in comparisons
        if row.model in published
    }
    if leads:
        each = ", ".join(f"{model} {lead:.2f}x" for model, lead in leads.items())
        mean = statistics.geometric_mean(leads.values())
        print(f"  against the best published board: {each}; geo. mean {mean:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=TARGETS)
    parser.add_argument("--model", action="append", choices=MODELS)
    parser.add_argument("--optimize", action="append", choices=GOALS)
    arguments = parser.parse_args()

    models = arguments.model or MODELS

    def compare(model: str, target: str, goal: str) -> Comparison:
        core, memory = TARGETS[target]
        peer = PEER[model][core] | {"estimated_cycles": PEER[model][core]["cycles"][memory]}
        return Comparison(model, measure(model, target, goal), peer)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for target in arguments.target or TARGETS:
            runs_every_goal = not arguments.target and target in TARGETS_FOR_EVERY_GOAL
            for goal in arguments.optimize or (GOALS if runs_every_goal else GOALS[:1]):
                jobs = [pool.submit(compare, model, target, goal) for model in models]
                rows = [job.result() for job in jobs]
                print_table(target, goal, rows)
                print_published(target, rows)


if __name__ == "__main__":
    main()
