"""What quantizing keeps of each model: strop beside onnxruntime and ExecuTorch, all by default."""

import argparse
import json
import logging
import subprocess
import tempfile
import time
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnxruntime
from accuracy_cases import Array, Case, all_cases, decibels, model_flags, saved
from accuracy_peers import Peers
from places import STROP


def with_strop(
    strop: Path, case: Case, flags: list[str], folder: Path
) -> tuple[Array, float, float]:
    """Its results, the seconds that quantizing took, and the share of MACs that it widened."""
    model, recipe = model_flags(case, folder), folder / "recipe.json"
    start = time.perf_counter()
    command = [str(strop), "inspect", *model, *flags, f"--save-recipe={recipe}", "--json=-"]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    seconds = time.perf_counter() - start
    widened = sum(layer["macs"] for layer in report["quantization"]["widened"])

    command = [str(strop), "run", *model, f"--recipe={recipe}", "--frames", f"--output={folder}"]
    subprocess.run(
        [*command, *saved("input", case.unseen, folder)], check=True, capture_output=True
    )
    return np.load(folder / "output_0.npy"), seconds, widened / max(report["macs"], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strop", type=Path, default=STROP)
    parser.add_argument("--target", default="cortex-m4", help="whose costs steer strop's search")
    parser.add_argument("cases", nargs="*", help="by default, all")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    onnxruntime.set_default_logger_severity(3)
    # The peers take and give floats, too.
    flags = [f"--target={arguments.target}", "--io=float"]

    print(f"onnxruntime {version('onnxruntime')}, ExecuTorch {version('executorch')}.")
    print("Decibels of signal to noise against float, on samples that none of them has seen.")
    print(
        f"{'':22}{'strop':>7}{'onnxruntime':>13}{'ExecuTorch':>12}{'MACs widened':>14}{'time':>9}"
    )
    behind = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case in all_cases(folder):
            if arguments.cases and case.name not in arguments.cases:
                continue
            peers = Peers(case, folder)
            expected = peers.on_unseen(peers.exact)
            results, seconds, widened = with_strop(arguments.strop, case, flags, folder)
            ours = decibels(case, results, expected)
            theirs = [
                None if model is None else decibels(case, peers.on_unseen(model), expected)
                for model in (peers.with_onnxruntime(), peers.with_executorch())
            ]
            if ours <= max(figure for figure in theirs if figure is not None):
                behind.append(case.name)
            first, second = ("-" if figure is None else f"{figure:.1f}" for figure in theirs)
            row = f"{case.name:22}{ours:7.1f}{first:>13}{second:>12}{widened:14.0%}{seconds:7.1f} s"
            print(row, flush=True)
    print(f"strop is behind on {', '.join(behind)}." if behind else "strop is ahead on each.")


if __name__ == "__main__":
    main()
