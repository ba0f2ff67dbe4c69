"""Simulated cycles repeat exactly, so the timing model and what it shows are held to figures."""

import tarfile
from pathlib import Path
from statistics import geometric_mean

import pytest
import tomllib
from testing.command import output_of
from testing.places import ROOT
from testing.real_models import REAL_MODELS

MODELS = ["kws", "vww", "ic", "ad", "sww"]

# Thousands of cycles for the C of release 5d822e1, from a simulator written apart from ours.
OTHER_SIMULATOR = {
    "cortex-m4": [3616, 6250, 13509, 394, 1100],
    "stm32l4r5": [7137, 8741, 21631, 566, 1842],
    "stm32l4r5-single-bank": [4518, 7105, 16471, 480, 1334],
    "stm32f407": [4518, 7105, 16470, 480, 1334],
    "nrf52840": [4247, 7328, 16934, 531, 1350],
    "cortex-m7": [2837, 4933, 10302, 250, 829],
    "stm32h7a3": [2856, 4970, 11807, 379, 915],
    "cortex-m33": [3583, 6189, 12746, 435, 1085],
    "stm32u575": [3624, 6243, 13843, 503, 1157],
    "rp2350": [3743, 6522, 26559, 1549, 1753],
    "cortex-m55": [916, 1920, 2407, 44, 200],
    "cortex-m0plus": [19538, 37197, 74793, 1428, 5274],
    "stm32g0b1": [21784, 42535, 83264, 1639, 5761],
    "rp2040": [25003, 38173, 100459, 3488, 8981],
}
# The core whose code a target ran, where that is not the M4.
RELEASED_CODE = {"cortex-m55": "cortex-m55"} | dict.fromkeys(
    ["cortex-m0plus", "stm32g0b1", "rp2040"], "cortex-m0plus"
)

PEER = tomllib.loads((ROOT / "bench/tflite_micro.toml").read_text())

# The peer's core and memory model, then the least gains in cycles and in RAM.
FLOORS = {
    "stm32l4r5-single-bank": ("cortex-m4", "stm32l4_single_bank", 2.4, 2.5),
    "stm32l4r5": ("cortex-m4", "stm32l4_dual_bank", 2.4, 2.5),
    "stm32u575": ("cortex-m33", "stm32u5", 2.45, 2.5),
    "stm32h7a3": ("cortex-m7", "cached_flash_16k", 2.4, 2.5),
    "rp2040": ("cortex-m0plus", "rp2040", 2.2, 2.5),
    "cortex-m55": ("cortex-m55", "no_wait_states", 2.5, 4),
}

# MLPerf Tiny's best published milliseconds for kws, vww, ic and ad, and our least lead on any one.
PUBLISHED = {
    "stm32l4r5-single-bank": ([43.19, 88.93, 165.1, 4.052], 0.95),
    "stm32u575": ([29.0, 59.27, 104.3, 3.091], 0.95),
    "stm32h7a3": ([11.32, 23.8, 40.84, 1.083], 0.93),
}
BOARD_FACTOR = 1.09


def simulate(strop, folder, target):
    return int(output_of(strop.program.with_name("simulate_c"), folder, target))


def tiny_model(shared, name):
    return shared / f"models/mlperf-tiny/{name}.tflite"


@pytest.mark.parametrize("target", OTHER_SIMULATOR)
@pytest.mark.parametrize(
    "model", [*(pytest.param(name, marks=pytest.mark.full) for name in MODELS[:-1]), MODELS[-1]]
)
def test_the_model_agrees_with_another_simulator(strop, tmp_path, target, model):
    with tarfile.open(Path(__file__).parent / "simulate/released_code.tar.xz") as archive:
        for name in ("m.c", "m.h"):
            member = f"{RELEASED_CODE.get(target, 'cortex-m4')}/{model}/{name}"
            (tmp_path / name).write_bytes(archive.extractfile(member).read())
    expected = 1000 * OTHER_SIMULATOR[target][MODELS.index(model)]
    assert simulate(strop, tmp_path, target) == pytest.approx(expected, rel=0.05)


def layers_of(result):
    """Each layer's kernel and figures, inside chains too. Fused layers stay one."""
    for step in result["steps"]:
        kernels = [entry["implementation"] for entry in step["alternatives"] if entry["chosen"]]
        if len(kernels) == len(step["operators"]):
            yield from zip(kernels, step["operators"], strict=True)
        else:
            yield step["implementation"], step


def share_planned_well(layers):
    ratios = [layer["planned_cycles"] / layer["estimated_cycles"] for _, layer in layers]
    return sum(abs(ratio - 1) <= 0.1 for ratio in ratios) / len(ratios)


def in_assembly(layers):
    return [layer for layer in layers if layer[0].startswith(("smlad/", "helium/", "thumb1/"))]


@pytest.mark.parametrize("target", FLOORS)
def test_mlperf_tiny_keeps_its_lead_over_tflite_micro(strop, shared, target):
    core, memory, least_speedup, least_saving = FLOORS[target]
    models = [tiny_model(shared, name) for name in MODELS]
    results = dict(
        zip(MODELS, strop.json("bench", *models, "--target", target)["results"], strict=True)
    )
    assert all(result["verification"]["exact"] for result in results.values())
    speedups = [
        PEER[name][core]["cycles"][memory] / results[name]["estimated_cycles"] for name in MODELS
    ]
    savings = [PEER[name][core]["ram_bytes"] / results[name]["ram_bytes"] for name in MODELS]
    assert geometric_mean(speedups) >= least_speedup
    assert geometric_mean(savings) >= least_saving
    layers = [layer for result in results.values() for layer in layers_of(result)]
    assert share_planned_well(in_assembly(layers)) >= 0.9
    if target in PUBLISHED:
        times, least_lead = PUBLISHED[target]
        ours = [BOARD_FACTOR * results[name]["estimated_ms"] for name in MODELS[:4]]
        leads = [theirs / time for theirs, time in zip(times, ours, strict=True)]
        assert geometric_mean(leads) >= 1.2
        assert min(leads) >= least_lead


def test_a_bare_cores_code_runs_well_from_flash(strop, shared, tmp_path):
    speedups = []
    for name in MODELS:
        flags = ["--target", "cortex-m4", "--name", "m", "--no-verify", "-o", tmp_path]
        strop("compile", tiny_model(shared, name), *flags)
        cycles = PEER[name]["cortex-m4"]["cycles"]["stm32l4_dual_bank"]
        speedups.append(cycles / simulate(strop, tmp_path, "stm32l4r5"))
    assert geometric_mean(speedups) >= 2.2


@pytest.mark.full
@pytest.mark.parametrize(("target", "least_share"), [("cortex-m4", 0.85), ("cortex-m55", 0.8)])
def test_the_planner_foresees_the_layers_of_real_models(
    strop, shared, tmp_path, target, least_share
):
    layers = []
    for model in REAL_MODELS:
        if model.path.startswith("more/") or model.is_calibrated:
            continue
        layers += layers_of(
            strop.json("bench", *model.arguments(shared, tmp_path), "--target", target)
        )
    shares = share_planned_well(layers), share_planned_well(in_assembly(layers))
    print(
        f"{target}: {shares[0]:.3f} of {len(layers)} layers, {shares[1]:.3f} of those in assembly"
    )
    assert shares[0] >= least_share
    assert shares[1] >= 0.9
