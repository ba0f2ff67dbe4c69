"""Models that plain int8 ruins: each is repaired, or refused with the way out."""

import json

import numpy as np
import pytest
import torch
from testing.closeness import decibels
from testing.examples import TORCH_CALIBRATION, TORCH_MODEL
from testing.tflite_builder import Micro

EXAMPLE = [TORCH_MODEL, "--calibrate", TORCH_CALIBRATION]

# Whether the case holds stacked calls, and the elements of its output that plain int8 loses.
RUINED = {
    "concat_ranges": (False, lambda y: np.s_[:, 4:]),
    "detector_head": (False, lambda y: np.s_[:, 4:]),
    "masked_logits": (True, lambda y: y > -1e8),
    "raw_sensor_input": (True, lambda y: np.s_[:]),
    "slow_state": (True, lambda y: np.s_[:]),
}


def source_of(shared, case):
    folder = shared / "faults" / case
    samples = sorted(folder.glob("calibration*.npy"))
    return [*folder.glob("model.*"), *(f"--calibrate={path}" for path in samples)]


def saved(folder, samples):
    np.save(folder / "samples.npy", samples)
    return folder / "samples.npy"


def decibels_in_lost_part(strop, shared, case, *flags):
    has_frames, lost_in = RUINED[case]
    folder = shared / "faults" / case
    inputs = [np.load(path) for path in sorted(folder.glob("input_*.npy"))]
    model, *calibrate = source_of(shared, case)
    (actual,) = strop.infer(model, inputs, *calibrate, *flags, *["--frames"] * has_frames)
    expected = np.load(folder / "output_0.npy")
    return decibels(actual[lost_in(expected)], expected[lost_in(expected)])


@pytest.mark.parametrize("target", ["host", "cortex-m4"])
@pytest.mark.parametrize("case", RUINED)
def test_the_part_that_int8_loses_is_kept(strop, shared, case, target):
    assert decibels_in_lost_part(strop, shared, case, "--target", target) >= 20


@pytest.mark.parametrize("case", [case for case in RUINED if case != "slow_state"])
def test_without_a_floor_the_report_shows_the_loss(strop, shared, case):
    report = strop.json("inspect", *source_of(shared, case), "--min-snr=0")["quantization"]
    assert report["widened"] == []
    assert min(row["snr_db"] for row in report["outputs"] + report["parts"]) < 20
    assert decibels_in_lost_part(strop, shared, case, "--min-snr=0") < 20


def test_a_slow_state_is_judged_once_it_has_settled(strop, shared):
    report = strop.json("inspect", *source_of(shared, "slow_state"))["quantization"]
    assert report["calls"] >= 400
    measured = decibels_in_lost_part(strop, shared, "slow_state")
    assert report["outputs"][0]["snr_db"] == pytest.approx(measured, abs=6)


def test_the_report_says_what_was_widened_and_why(strop, shared):
    source = source_of(shared, "detector_head")
    assert "the part of 'cat' from 'sigmoid' kept only" in strop("inspect", *source).stdout
    report = strop.json("inspect", *source)["quantization"]
    assert [(row["source"], row["activations"]) for row in report["widened"]] == [("cat", "int16")]


@pytest.mark.parametrize(
    ("case", "io", "dtype"),
    [("detector_head", "int16", np.int16), ("raw_sensor_input", "float", np.float32)],
)
def test_an_interface_that_int8_cannot_carry_is_refused(strop, shared, tmp_path, case, io, dtype):
    source, path = source_of(shared, case), tmp_path / "model.tflite"
    for command in (["convert", "-o", path], ["compile", "--target=cortex-m4", "-o", tmp_path]):
        refusal = strop(*command, *source, "--save-recipe", tmp_path / "recipe.json", status=1)
        assert f"Use --io {io}" in refusal.stderr
    assert list(tmp_path.iterdir()) == []

    strop("convert", *source, "--io", io, "-o", path)
    micro = Micro(path)
    assert [end["dtype"] for end in micro.inputs + micro.outputs] == [dtype, dtype]


def test_uneven_channels_are_evened_out_in_plain_int8(strop, shared):
    folder = shared / "audio/keywords"
    model, calibrate = folder / "spotter_outlier.pt2", f"--calibrate={folder}/calibration_mel.npy"
    (scores,) = strop.infer(model, [np.load(folder / "test_mel.npy")], "--frames", calibrate)
    assert np.mean(scores.argmax(-1).ravel() == np.load(folder / "test_labels.npy")) >= 0.985
    report = strop.json("inspect", model, calibrate)["quantization"]
    assert len(report["equalized"]) == 1 and report["widened"] == []


def test_a_model_that_is_fine_is_left_alone(strop):
    report = strop.json("inspect", *EXAMPLE)["quantization"]
    assert report["equalized"] == report["widened"] == []


def test_16_bit_layers_give_the_bytes_of_tflite_micro(strop, tmp_path):
    flags = [*EXAMPLE[1:], "--activations=int16"]
    x = np.load(TORCH_CALIBRATION)[0]
    strop("convert", TORCH_MODEL, *flags, "--io=float", "-o", tmp_path / "model.tflite")
    (expected,) = Micro(tmp_path / "model.tflite")([x])
    for target in ("host", "cortex-m4"):
        (actual,) = strop.infer(TORCH_MODEL, [x], *flags, "--target", target)
        np.testing.assert_array_equal(actual, expected)


def test_a_saved_recipe_gives_the_same_file_and_can_be_edited(strop, tmp_path):
    recipe, first, second = (tmp_path / name for name in ("recipe.json", "a.tflite", "b.tflite"))
    convert = ["convert", *EXAMPLE, "--io=float", "-o"]
    strop(*convert, first, "--min-snr=55", "--save-recipe", recipe)
    strop(*convert, second, "--recipe", recipe)
    assert first.read_bytes() == second.read_bytes()

    stored = json.loads(recipe.read_text())
    stored["layers"] = {name: {"activations": "int8"} for name in stored["layers"]}
    recipe.write_text(json.dumps(stored))
    refusal = strop(*convert, second, "--recipe", recipe, "--min-snr=55", status=1)
    assert "--min-snr is 55. Widen or leave out the types" in refusal.stderr


def test_the_last_pattern_that_matches_sets_a_layer(strop, shared):
    flags = ["--layer=*=int16", "--layer=sig*=float"]
    report = strop.json("inspect", *source_of(shared, "detector_head"), *flags)["quantization"]
    types = {row["source"]: row["activations"] for row in report["widened"] if row["asked_for"]}
    assert types.pop("sigmoid") == "float" and set(types.values()) == {"int16"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[", "is not JSON"),
        ("[]", "no 'format' number"),
        ('{"format": 1, "format": 1}', 'the key "format" is there twice'),
        ('{"format": 2}', "Use a newer strop"),
        ('{"format": 1, "layer": {}}', "there is no key 'layer'"),
        ('{"format": 1, "layers": {"a": {"activations": "int7"}}}', "'a': there is no type 'int7'"),
        (
            '{"format": 1, "layers": {"a": {"activations": "float", "weights": "int4"}}}',
            "need int8",
        ),
        ('{"format": 1, "layers": {"a": {"activations": "int8"}}}', "another model: it lists a,"),
    ],
)
def test_a_bad_recipe_is_refused(strop, tmp_path, text, message):
    (tmp_path / "recipe.json").write_text(text)
    assert message in strop.error("inspect", *EXAMPLE, "--recipe", tmp_path / "recipe.json")


def test_bad_flags_are_refused(strop):
    assert "'nothing*' matches no layer" in strop.error("run", *EXAMPLE, "--layer=nothing*=int16")
    assert "write it like" in strop.error("run", *EXAMPLE, "--layer=int16")
    assert "Add --calibrate" in strop.error("run", TORCH_MODEL, "--min-snr=30")
    assert "together with --calibrate" in strop.error("inspect", TORCH_MODEL, "--io=int16")


def test_a_float_model_is_not_written_where_int8_is_expected(strop, tmp_path):
    for command in (["compile", "--target=cortex-m4"], ["convert"]):
        message = strop.error(*command, TORCH_MODEL, "--io=int8", "-o", tmp_path / "out")
        assert "it is not quantized" in message and not (tmp_path / "out").exists()


def test_compile_reports_the_quantization(strop, tmp_path):
    report = strop.json("compile", *EXAMPLE, "--target=cortex-m4", "--no-verify", "-o", tmp_path)
    assert report["quantization"]["outputs"][0]["snr_db"] > 20


def test_held_out_samples_show_ranges_that_do_not_carry_over(strop, shared, tmp_path):
    model = shared / "faults/concat_ranges/model.onnx"
    samples = np.random.default_rng(0).normal(0, 0.2, (64, 1, 8, 8, 8)).astype(np.float32)
    samples[3] *= 10
    reports = [
        strop.json("inspect", model, "--calibrate", saved(tmp_path, samples[:count]), "--min-snr=0")
        for count in (63, 64)
    ]
    seen, blind = (report["quantization"] for report in reports)
    assert (seen["held_out"], blind["held_out"]) == (0, 16)
    assert blind["outputs"][0]["snr_db"] < seen["outputs"][0]["snr_db"] - 10


def test_degenerate_samples_are_named(strop, tmp_path):
    def warning_for(samples):
        flags = ["--calibrate", saved(tmp_path, samples), "--min-snr=0"]
        return strop("inspect", TORCH_MODEL, *flags).stderr

    samples = np.load(TORCH_CALIBRATION)
    assert warning_for(samples) == ""
    assert "are all zeros" in warning_for(0 * samples)
    assert "are all the same" in warning_for(0 * samples + 3)
    samples[5].flat[7] = 1e4
    assert "sample 5 of " in warning_for(samples)


@pytest.mark.parametrize(("count", "wild"), [(32, [1, 9, 20]), (5, [2])])
def test_wild_samples_do_not_hide_the_loss_of_the_others(strop, tmp_path, count, wild):
    samples = np.load(TORCH_CALIBRATION)[:count]
    x = samples[0].copy()
    samples[wild, 0, 0, 0] = 1e4
    (actual,) = strop.infer(TORCH_MODEL, [x], "--calibrate", saved(tmp_path, samples))
    expected = torch.export.load(TORCH_MODEL).module()(torch.tensor(x)).detach().numpy()
    assert decibels(actual, expected) >= 20


# Each makes the last three of seven columns far smaller than the others.
UNEVEN = torch.tensor([640.0] * 4 + [1.0] * 3)
HEADS = {
    "scaled_sigmoid": lambda y: y.sigmoid() * UNEVEN,
    "scaled": lambda y: y * UNEVEN,
    "clamped": lambda y: torch.cat([600 * y[:, :4], y[:, 4:].sigmoid()], 1).clamp(0, 640),
    "reordered": lambda y: torch.cat([y[:, 4:], 600 * y[:, :4]], 1)[:, [3, 4, 5, 6, 0, 1, 2]],
    "small_mask": lambda y: y - (UNEVEN - 1),
}


@pytest.mark.parametrize("head", HEADS)
def test_small_columns_are_kept_however_they_came_about(strop, tmp_path, head):
    class Model(torch.nn.Linear):
        def forward(self, x):
            return HEADS[head](super().forward(x))

    torch.manual_seed(0)
    model, samples = Model(12, 7), torch.randn(17, 6, 12)
    x = samples[16].clone()
    torch.export.save(torch.export.export(model, (x,)), tmp_path / "model.pt2")
    flags = ["--calibrate", saved(tmp_path, samples[:16].numpy())]
    for floor, is_kept in [(20, True), (0, False)]:
        (actual,) = strop.infer(tmp_path / "model.pt2", [x.numpy()], *flags, f"--min-snr={floor}")
        assert (decibels(actual[:, 4:], model(x).detach().numpy()[:, 4:]) >= 20) == is_kept
