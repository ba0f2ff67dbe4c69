"""Paths in place of arrays, with the command line's options as keyword arguments."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from testing.examples import TORCH_MODEL

import strop

NAMES = ["still", "shake, hard", "circle", "knock"]


@pytest.fixture
def table(samples, tmp_path):
    rows = samples[:6, 0].transpose(0, 2, 1).reshape(-1, 3)
    np.savetxt(tmp_path / "walk.csv", rows[:, ::-1] * 2, delimiter=";", header="z;y;x")
    return tmp_path / "walk.csv"


def test_a_table_gives_torchs_results(gestures, gestures_in_torch, samples, table):
    (scores,) = gestures.run(table, columns=["x", "y", "z"], std=2)
    assert_allclose(scores, [gestures_in_torch(x)[0] for x in samples[:6]], atol=1e-4)


def test_every_job_reports_what_was_done(command, gestures, table, tmp_path):
    int8 = gestures.quantize(table, hop=64, std=2)
    flags = ["--calibrate", table, "--hop", 64, "--std", 2]
    assert int8.quantization.data["data"] == command.json("inspect", TORCH_MODEL, *flags)["data"]
    for report in (
        int8.eval(table, std=2),
        int8.bench(inputs=table, std=2),
        int8.compile("cortex-m4", tmp_path, inputs=table, std=2, verify=False),
    ):
        assert [one["flag"] for one in report.data["data"]] == ["--calibrate", "--input"]
        assert "rows as time steps" in report.text


def test_labels_by_name(gestures, gestures_in_torch, samples):
    labels = [NAMES[gestures_in_torch(x)[0].argmax()] for x in samples]
    report = gestures.eval(samples, labels, classes=NAMES)
    assert (report.data["accuracy"], report.data["class_names"]) == (1, NAMES)


def test_an_image(shapes, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    expected = shapes.run(pixels.astype("f") / 255)
    assert_array_equal(shapes.run(tmp_path / "a.png", range=(0, 1)), expected)
    assert_array_equal(shapes.run(pixels, range=(0, 1)), expected)


def test_mistakes(gestures, samples, table):
    with pytest.raises(TypeError, match="unexpected keyword argument 'colums'"):
        gestures.run(table, colums="x")
    with pytest.raises(strop.Error, match="--resize has no effect"):
        gestures.run(table, resize="crop")
    with pytest.raises(strop.Error, match=r"numpy.transpose\(x, \(0, 2, 1\)\)"):
        gestures.quantize(samples.swapaxes(2, 3))
