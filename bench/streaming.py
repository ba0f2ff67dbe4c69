"""What a call of a streamed model costs beside the whole model, in int8 on a Cortex-M4.

Cycles are simulated from a trace under QEMU, so the figures repeat exactly. strop checks every
output, and fails if one is wrong.
"""

from dataclasses import dataclass

from element_types import bench
from places import shared

CORE = "cortex-m4"
CLOCK_HZ = 120e6
SAMPLE_RATE = 16_000


@dataclass(frozen=True)
class Case:
    name: str
    hop: int
    most_times_share: float
    needed_state: int  # In bytes, worked out from the layers.


def history(channels: int, taps: int, stride: int = 1, dilation: int = 1) -> int:
    """The earlier input that a convolution needs."""
    return channels * ((taps - 1) * dilation + 1 - stride)


# An LSTM keeps 64 int16 cells and as many outputs, and each transposed layer one earlier step.
CODEC_STATE = (
    sum(history(*layer) for layer in [(1, 7), (16, 3), (16, 4, 2), (32, 3), (32, 8, 4)])
    + 2 * 64 * 2
    + (64 + history(32, 3) + 32 + history(16, 7))
)
WINDOW_LAYERS = history(20, 3) + history(48, 5) + history(48, 5, 2) + history(48, 5)

# The pool needs each earlier step that padding does not reach. With padding, the first 5 steps
# differ from window to window: they are known once 20 of the window's 96 steps have come, and wait
# for the other 19 calls.
CASES = [
    Case("tcn", 1, 1.8, sum(history(32, 3, dilation=2**block) for block in range(7))),
    Case("codec", 16, 1.5, CODEC_STATE),
    Case("window", 4, 2.5, WINDOW_LAYERS + 48 * (39 - 2)),
    Case("window_padded", 4, 5, WINDOW_LAYERS + 48 * (39 - 2) + 48 * 5 * 19),
]


def show(name: str, figure: str, value: float, goal: float, style: str) -> None:
    verdict = "" if value <= goal else "  MISSED"
    print(f"  {name:<24}{figure:<32}{value:>10{style}}{goal:>10{style}}{verdict}")


def show_case(case: Case) -> None:
    folder = shared("streaming") / case.name
    options = ["--calibrate", str(folder / "calibration.npy")]
    whole = bench(folder / "model.pt2", CORE, *options)
    call = bench(folder / "model.pt2", CORE, *options, "--stream", str(case.hop))
    share = whole["estimated_cycles"] * case.hop / call["stream"]["source_steps"]
    times = call["estimated_cycles"] / share
    name = f"{case.name} at {case.hop}"
    cycles = f"{call['estimated_cycles']:,} cycles over its share"
    show(name, cycles, times, case.most_times_share, ".2f")
    show("", "RAM bytes", call["ram_bytes"], 1.25 * case.needed_state + 2048, ",.0f")


def show_spotter() -> None:
    folder = shared("audio/keywords")
    hop = SAMPLE_RATE * 80 // 1000
    options = ["--calibrate", str(folder / "calibration_wav.npy"), "--stream", str(hop)]
    call = bench(folder / "spotter_with_front_end.pt2", CORE, *options)
    share = call["estimated_cycles"] / CLOCK_HZ * SAMPLE_RATE / hop
    show("spotter_with_front_end", "share of 120 MHz, every 80 ms", share, 0.07, ".1%")
    show("", "RAM bytes", call["ram_bytes"], 24_000, ",.0f")


def main() -> None:
    print(f"{'Streamed on ' + CORE + ', simulated':<58}{'figure':>10}{'goal':>10}")
    for case in CASES:
        show_case(case)
    show_spotter()


if __name__ == "__main__":
    main()
