"""Whether published denoisers and a voice detector keep up with sound on a microcontroller."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from accuracy_cases import Case, decibels, model_flags, saved, streaming_models
from places import STROP

PERIODS_MS = {"gtcrn": 16, "fastenhancer_t": 16, "dtln_2": 8, "silero_vad": 32}
FORMS = ["float", "quantized"]
LEAST_DECIBELS = 20

# The first is where each model should keep up. It steers the quantizer, and runs the recording.
CLOCKS_MHZ = {"cortex-m33": 150, "cortex-m4": 120}
FIRST_CORE = next(iter(CLOCKS_MHZ))


@dataclass
class Figures:
    reports: list[dict[str, Any]]  # Of `bench`, for each core.
    decibels: float

    def shares(self) -> list[float]:
        return [report["real_time"]["core_share"] for report in self.reports]

    def keeps_up(self) -> bool:
        return self.shares()[0] <= 1 and self.decibels >= LEAST_DECIBELS

    def row(self) -> str:
        first = self.reports[0]
        sizes = (first["real_time"]["state_bytes"], first["ram_bytes"], first["flash_bytes"])
        shares = "".join(f"{share:12.2f}" for share in self.shares())
        return shares + f"{self.decibels:8.1f}" + "".join(f"{size / 1024:9.1f}" for size in sizes)


def measure(strop: Path, case: Case, form: str, folder: Path) -> Figures:
    def output_of(*words: str) -> bytes:
        result = subprocess.run([strop, *words], capture_output=True, check=False)
        if result.returncode != 0:
            raise SystemExit(f"{case.name}, {form}: {result.stderr.decode()}")
        return result.stdout

    is_quantized = form == "quantized"
    model = model_flags(case, folder, is_calibrated=is_quantized)
    # The search for a recipe is slow, so it is made once.
    recipe = [f"--save-recipe={folder}/recipe.json"] if is_quantized else []
    one_call = saved("input", [calls[len(calls) // 2] for calls in case.unseen], folder)
    one_call += ["--io=float"] if is_quantized else []  # As `run` takes and gives them.
    reports = []
    for core, clock in CLOCKS_MHZ.items():
        pace = [f"--target={core}", f"--clock-mhz={clock}", f"--period-ms={PERIODS_MS[case.name]}"]
        reports.append(
            json.loads(output_of("bench", *model, *recipe, *pace, *one_call, "--json=-"))
        )
        recipe = [flag.replace("--save-recipe", "--recipe") for flag in recipe]

    calls = ["--frames", *saved("input", case.unseen, folder), f"--output={folder}"]
    output_of("run", *model, *recipe, f"--target={FIRST_CORE}", *calls)
    expected = np.load(folder / f"test/{case.name}_expected.npy")
    return Figures(reports, decibels(case, np.load(folder / "output_0.npy"), expected))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strop", type=Path, default=STROP)
    parser.add_argument("--form", choices=FORMS, action="append", help="by default, both")
    parser.add_argument("models", nargs="*", help=f"by default, all of {', '.join(PERIODS_MS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.models) - set(PERIODS_MS):
        parser.error(f"there is no model {min(unknown)}. Choose from {', '.join(PERIODS_MS)}")

    print("Shares of the core are simulated, without wait states. Sizes are in KiB.")
    print(f"Decibels are against onnxruntime on test.wav, on {FIRST_CORE} under QEMU.")
    print(f"{'':26}" + "".join(f"{core:>12}" for core in CLOCKS_MHZ))
    clocks = "".join(f"{clock:8} MHz" for clock in CLOCKS_MHZ.values())
    print(f"{'':26}{clocks}{'dB':>8}{'state':>9}{'RAM':>9}{'flash':>9}")
    behind = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case in streaming_models(folder):
            if arguments.models and case.name not in arguments.models:
                continue
            keeps_up = False
            for form in arguments.form or FORMS:
                figures = measure(arguments.strop, case, form, folder)
                keeps_up |= figures.keeps_up()
                print(f"{case.name:16}{form:10}{figures.row()}", flush=True)
            if not keeps_up:
                behind.append(case.name)
    aim = f"real time on {FIRST_CORE} with {LEAST_DECIBELS} dB"
    print(f"Short of {aim}: {', '.join(behind)}." if behind else f"Each runs in {aim}.")


if __name__ == "__main__":
    main()
