"""strop beside onnxruntime, OpenVINO, LiteRT, ExecuTorch with XNNPACK and PyTorch, on this CPU.

All runtimes are loaded into this process and take turns, in short bursts, on the same input. A
figure is the median of a runtime's calls. Every output is checked first. Missing model files are
exported before anything is timed, which takes minutes, once.
"""

import argparse
import statistics
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from host_models import SETS, Model
from host_runtimes import Runner, open_runner, runtimes_of
from host_starts import print_gains, report_starts
from host_strop import strop_json
from places import NETWORKS

FLOAT_SETS = ["vision", "1d"]
BFLOAT16_TOLERANCE = 0.25  # Seeded weights magnify its rounding more than trained ones do.
MOST_NOISE = 1.5  # Of an int8 network, over that which it has in onnxruntime.
FLOAT_TOLERANCE = 1e-3  # Of the output's largest magnitude.
PEER_INT8_TOLERANCE = 32  # XNNPACK rounds in its own way, and a softmax magnifies the differences.
REFUSAL_LETTERS = 240
SETTLING_SECONDS = 0.08  # Idle threads spin for a while, on the cores that the next runtime needs.


@dataclass(frozen=True)
class Effort:
    rounds: int
    burst_seconds: float
    starts: int


THOROUGH = Effort(rounds=9, burst_seconds=0.1, starts=5)
QUICK = Effort(rounds=3, burst_seconds=0.03, starts=1)


@dataclass(frozen=True)
class Timing:
    model: Model
    milliseconds: dict[str, float]
    refusals: dict[str, str]
    """Why each of the other peers cannot load the model."""

    @property
    def gain(self) -> float:
        ours, *peers = self.milliseconds.values()
        return min(peers) / ours

    def cell(self, runtime: str) -> str:
        return "cannot load" if runtime in self.refusals else f"{self.milliseconds[runtime]:.4g}"


def check_outputs(model: Model, runtime: str, runner: Runner, share: float) -> None:
    """Floats may be off by `share` of the largest expected one."""
    for actual, expected in zip(runner.outputs(runner.run()), model.load("output"), strict=True):
        actual = np.asarray(actual, dtype=np.float64)
        if actual.shape != expected.shape:
            sys.exit(
                f"{runtime} gives the shape {actual.shape} on {model.name}, not {expected.shape}"
            )
        error = np.abs(actual - expected).max()
        if model.source:
            # Each runtime rounds in its own way, so none gives the bytes of another.
            [exact] = model.source.load("output")
            error = np.linalg.norm(actual - exact)
            tolerance = MOST_NOISE * np.linalg.norm(expected - exact)
        elif expected.dtype.kind == "f":
            tolerance = share * np.abs(expected).max()
        else:
            tolerance = 0 if runtime == "strop" else PEER_INT8_TOLERANCE
        if not error <= tolerance:
            sys.exit(f"{runtime} is off by {error:g} on {model.name}; {tolerance:g} is allowed")


def burst(runner: Runner, seconds: float) -> list[float]:
    """Each call's milliseconds, after one that refills the caches."""
    runner.activate()
    run, clock = runner.run, time.perf_counter
    run()
    times: list[float] = []
    end = clock() + seconds
    while (start := clock()) < end or not times:
        run()
        times.append((clock() - start) * 1000)
    return times


def time_in_turns(runners: dict[str, Runner], threads: int, effort: Effort) -> dict[str, float]:
    times: dict[str, list[float]] = {runtime: [] for runtime in runners}
    order = list(runners.items())
    for _ in range(effort.rounds):
        order.append(order.pop(0))
        for runtime, runner in order:
            if threads > 1:
                time.sleep(SETTLING_SECONDS)
            times[runtime] += burst(runner, effort.burst_seconds)
    return {runtime: statistics.median(times[runtime]) for runtime in runners}


def time_model(model: Model, threads: int, effort: Effort, bfloat16: bool) -> Timing:
    ours, *peers = runtimes_of(model, bfloat16)
    runners = {ours: open_runner(ours, model, threads, bfloat16)}
    refusals = {}
    for peer in peers:
        try:
            runners[peer] = open_runner(peer, model, threads, bfloat16)
        except ImportError:
            raise  # A peer that is not installed has not refused anything.
        except Exception as error:  # Each peer has its own kinds.
            refusals[peer] = textwrap.shorten(str(error), REFUSAL_LETTERS)
    if len(refusals) == len(peers):
        sys.exit(f"No peer can load {model.name}: {refusals}")
    for runtime, runner in runners.items():
        check_outputs(model, runtime, runner, BFLOAT16_TOLERANCE if bfloat16 else FLOAT_TOLERANCE)
    return Timing(model, time_in_turns(runners, threads, effort), refusals)


def print_timings(name: str, threads: int, timings: list[Timing], macs: dict[str, int]) -> None:
    # strop measures the peak for a model's element type, which a set has only one of.
    smallest = min(timings, key=lambda timing: timing.milliseconds["strop"]).model
    machine = strop_json("bench", smallest, f"--threads={threads}")
    print(
        f"\n{name}, --threads {threads}: {machine['cpu']}, peak {machine['peak_gmacs']:.0f} GMAC/s"
    )
    runtimes = [*timings[0].milliseconds, *timings[0].refusals]
    headings = "".join(f"{runtime:>13}" for runtime in runtimes)
    print(f"  {'milliseconds':<20}{headings}{'gain':>8}{'of peak':>9}")
    for timing in timings:
        cells = "".join(f"{timing.cell(runtime):>13}" for runtime in runtimes)
        gmacs = macs[timing.model.name] / timing.milliseconds["strop"] / 1e6
        share = gmacs / machine["peak_gmacs"]
        print(f"  {timing.model.name:<20}{cells}{timing.gain:>7.2f}x{share:>9.0%}")
    mean = statistics.geometric_mean(timing.gain for timing in timings)
    print(f"  {'geometric mean':<{20 + len(headings)}}{mean:>7.2f}x", flush=True)
    for timing in timings:
        for peer, reason in timing.refusals.items():
            print(f"  {peer} cannot load {timing.model.name}: {reason}", flush=True)


def report_speed(
    name: str, models: list[Model], counts: list[int], effort: Effort, bfloat16: bool = False
) -> list[Timing]:
    """Returns the timings, model by model and within that by thread count."""
    macs = {model.name: strop_json("inspect", model)["macs"] for model in models}
    timings = [
        time_model(model, threads, effort, bfloat16) for model in models for threads in counts
    ]
    for index, threads in enumerate(counts):
        print_timings(name, threads, timings[index :: len(counts)], macs)
    return timings


def prepare(models: list[Model]) -> None:
    missing = [model for model in models if not all(map(Path.exists, model.files.values()))]
    if not missing:
        return
    if any(not model.arrays.is_relative_to(NETWORKS) for model in missing):
        sys.exit("Public models are missing. Run `make models`.")
    exporter = Path(__file__).with_name("host_exports.py")
    subprocess.run([sys.executable, exporter, *(model.name for model in missing)], check=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", action="append", choices=SETS, help="default: all")
    parser.add_argument("--model", action="append", help="only these, of the sets")
    parser.add_argument("--threads", action="append", type=int, help="default: 1 and 2")
    parser.add_argument("--only", choices=["prepare", "speed", "bf16", "start"], help="one part")
    parser.add_argument("--quick", action="store_true", help="fewer and shorter bursts")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    effort = QUICK if arguments.quick else THOROUGH
    counts = arguments.threads or [1, 2]
    sets = {
        name: models
        for name in arguments.set or SETS
        if (models := [m for m in SETS[name] if not arguments.model or m.name in arguments.model])
    }
    if not sets:
        sys.exit("No such model is in these sets.")
    prepare([model for models in sets.values() for model in models])

    if arguments.only in (None, "speed"):
        timings = {
            name: report_speed(name, models, counts, effort) for name, models in sets.items()
        }
        if all(name in timings for name in FLOAT_SETS):
            print(f"\n{' and '.join(FLOAT_SETS)} together, against each model's fastest peer")
            floats = [timing for name in FLOAT_SETS for timing in timings[name]]
            for index, threads in enumerate(counts):
                gains = [timing.gain for timing in floats[index :: len(counts)]]
                mean = statistics.geometric_mean(gains)
                print(f"  --threads {threads}: {mean:.2f}x, and at least {min(gains):.2f}x")
    float_models = [model for name in FLOAT_SETS for model in sets.get(name, [])]
    if float_models and arguments.only in (None, "bf16"):
        if "avx512_bf16" in Path("/proc/cpuinfo").read_text():
            report_speed("bfloat16", float_models, counts, effort, bfloat16=True)
        else:
            print("\nThis CPU has no bfloat16.")
    if arguments.only in (None, "start"):
        starts = {name: report_starts(name, models, effort.starts) for name, models in sets.items()}
        if all(name in starts for name in FLOAT_SETS):
            print(f"\n{' and '.join(FLOAT_SETS)} together, without and with --cache")
            print_gains([start for name in FLOAT_SETS for start in starts[name]])


if __name__ == "__main__":
    main()
