"""From the start of a process to its first result: `strop run` beside a peer from Python."""

import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import astuple, dataclass
from pathlib import Path

from host_models import Model
from host_strop import strop_json
from places import STROP

HEADINGS = ["ms", "--cache", "peer", "gain", "--cache", "MiB", "peer", "for RAM", "planned"]


@dataclass(frozen=True)
class Start:
    """A row of the table."""

    milliseconds: float
    cached_milliseconds: float
    peer_milliseconds: float
    gain: float
    cached_gain: float
    peak: float
    peer_peak: float
    sparing_peak: float
    planned: float


def milliseconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return (time.perf_counter() - start) * 1000


def peak_mebibytes_of(command: list[str]) -> float:
    # A direct child would inherit this process's peak, so a small program stands between.
    measured = ["/usr/bin/time", "--format=%M", *command]
    process = subprocess.run(measured, capture_output=True, text=True, check=True)
    return int(process.stderr.split()[-1]) / 1024


def outputs_of(command: list[str]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, f"--output={folder}"], capture_output=True, check=True)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def measure_start(model: Model, peer: str, rounds: int, cache: str) -> Start:
    """The three commands take turns, and each has its fewest milliseconds counted."""
    ours = [str(STROP), "run", str(model.files["strop"]), *model.shape_flags()]
    ours += [f"--input={path}" for path in model.paths("input")]
    cached = [*ours, f"--cache={cache}"]
    theirs = [sys.executable, str(Path(__file__).with_name("host_runtimes.py")), peer, model.name]
    if not outputs_of(ours) == outputs_of(cached) == outputs_of(cached):
        sys.exit(f"--cache changes the outputs of {model.name}")

    peak, peer_peak, sparing = map(peak_mebibytes_of, (ours, theirs, [*ours, "--optimize=ram"]))
    turns = [list(map(milliseconds_of, (ours, cached, theirs))) for _ in range(rounds)]
    our_ms, cached_ms, peer_ms = map(min, zip(*turns, strict=True))
    plan = strop_json("inspect", model, "--optimize=ram")
    planned = (plan["weight_bytes"] + plan["arena_bytes"]) / 2**20
    gains = peer_ms / our_ms, peer_ms / cached_ms
    return Start(our_ms, cached_ms, peer_ms, *gains, peak, peer_peak, sparing, planned)


def print_gains(starts: list[Start]) -> None:
    columns = [[start.gain for start in starts], [start.cached_gain for start in starts]]
    means = [statistics.geometric_mean(column) for column in columns]
    for name, gains in [("geometric mean", means), ("least", [min(column) for column in columns])]:
        print(f"  {name:<47}{''.join(f'{gain:>9.1f}' for gain in gains)}", flush=True)


def report_starts(name: str, models: list[Model], rounds: int) -> list[Start]:
    peer = list(models[0].files)[1]
    print(f"\n{name}: a whole process for one result, beside {peer} from Python")
    print(f"  {'':<20}{''.join(f'{heading:>9}' for heading in HEADINGS)}")
    starts = []
    for model in models:
        with tempfile.TemporaryDirectory() as cache:
            starts.append(measure_start(model, peer, rounds, cache))
        print(f"  {model.name:<20}{''.join(f'{cell:>9.1f}' for cell in astuple(starts[-1]))}")
    print_gains(starts)
    print("  for RAM: the peak with --optimize ram; planned: its weights and arena", flush=True)
    return starts
