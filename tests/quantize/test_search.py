"""The search for a recipe follows the costs on a target, and the budget."""

import sys

import numpy as np
import pytest
import torch
from testing.closeness import decibels
from testing.command import output_of
from testing.examples import TORCH_CALIBRATION, TORCH_MODEL

REPAIRED = [TORCH_MODEL, "--calibrate", TORCH_CALIBRATION, "--io=float", "--min-snr=40"]

STREAMING = {
    "dtln_2": ["--state=input_5=tf_op_layer_stack_5"],
    "fastenhancer_t": [f"--state=cache_in_{i}=cache_out_{i}" for i in (0, 1)],
    "gtcrn": [f"--state={at}_cache={at}_cache_out" for at in ("conv", "tra", "inter")],
    "silero_vad": ["--state=state=stateN", "--shape=input=1,576", "--shape=state=2,1,128"],
}


def least_decibels(report):
    return min(row["snr_db"] or np.inf for row in report["quantization"]["outputs"])


@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m7"])
def test_float_is_chosen_only_where_the_cheaper_int16_is_not_enough(strop, target):
    def widened_for(floor):
        report = strop.json("inspect", *REPAIRED[:-1], f"--min-snr={floor}", "--target", target)
        layers = report["quantization"]["widened"]
        return {layer["activations"] for layer in layers if layer["macs"] > 0}

    assert widened_for(40) == {"int16"}
    assert widened_for(60) == {"float"}


def test_the_report_says_what_widening_cost(strop):
    repaired = strop.json("bench", *REPAIRED, "--target=cortex-m4")
    plain = strop.json("bench", *REPAIRED[:-1], "--target=cortex-m4")
    cost = repaired["quantization"]["cost"]
    assert "cost" not in plain["quantization"]
    measured = repaired["estimated_cycles"] / plain["estimated_cycles"]
    assert cost["estimated_cycles"] / cost["int8_estimated_cycles"] == pytest.approx(measured, 0.4)


def test_a_limit_on_time_gets_the_most_accurate_recipe_within_it(strop):
    bench = ["bench", *REPAIRED, "--target=cortex-m4"]
    usual = strop.json(*bench)
    roomy = strop.json(*bench, f"--max-ms={usual['estimated_ms'] * 3}")
    assert least_decibels(roomy) > least_decibels(usual)

    plain = strop.json(*bench[:-2], "--min-snr=0", "--target=cortex-m4")
    limit = (plain["estimated_ms"] + usual["estimated_ms"]) / 2
    tight = strop.json(*bench, f"--max-ms={limit}", status=None)["quantization"]
    assert tight["fitted_to_budget"] or tight["best_within_budget"]["snr_db"] < 40


def test_time_to_spare_does_not_widen_a_model_that_is_fine(strop):
    report = strop.json("bench", *REPAIRED[:3], "--target=cortex-m4", "--max-ms=1000")
    assert report["quantization"]["widened"] == []


@pytest.mark.parametrize("length", [40, pytest.param(2000, marks=pytest.mark.full)])
def test_a_long_recurrence_takes_no_more_flash_than_a_short_one(strop, tmp_path, length):
    class LastState(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.gru = torch.nn.GRU(4, 16, batch_first=True)

        def forward(self, x):
            return self.gru(x)[1]

    flash = []
    for steps in (4, length):
        torch.manual_seed(0)
        model, samples = LastState(), torch.randn(5, 1, steps, 4)
        x, path = samples[4].clone(), tmp_path / "model.pt2"
        torch.export.save(torch.export.export(model, (x,)), path)
        np.save(tmp_path / "samples.npy", samples[:4].numpy())
        flags = ["--calibrate", tmp_path / "samples.npy", "--target=cortex-m4"]
        (actual,) = strop.infer(path, [x.numpy()], *flags)
        assert decibels(actual, model(x).detach().numpy()) > 30
        report = strop.json("bench", path, *flags)
        assert report["verification"]["exact"]
        flash.append(report["flash_bytes"])
    assert flash[1] < flash[0] + 500


@pytest.fixture(scope="module")
def streams(shared, tmp_path_factory):
    """Each recording as the calls of each model, with onnxruntime's results."""
    folder, audio = tmp_path_factory.mktemp("streams"), shared / "audio"
    for part in ("calibration", "test"):
        output_of(sys.executable, audio / "make_streams.py", audio / f"{part}.wav", folder / part)
    np.save(folder / "rate.npy", np.array(16000))
    return folder


@pytest.mark.full
@pytest.mark.parametrize("floor", [20, 25])
@pytest.mark.parametrize("name", STREAMING)
def test_streaming_models_keep_the_floor_on_other_speech(strop, shared, streams, name, floor):
    flags = [*STREAMING[name], "--frames", f"--calibrate={streams}/calibration/{name}_frames.npy"]
    flags += [f"--const=sr={streams}/rate.npy"] * (name == "silero_vad")
    flags += [f"--min-snr={floor}"] * (floor != 20)
    frames, expected = (np.load(streams / f"test/{name}_{at}.npy") for at in ("frames", "expected"))
    (actual,) = strop.infer(shared / f"models/real/{name}.onnx", [frames], *flags)
    assert decibels(actual, expected) >= floor
