"""RFFT2D and the operators that take its complex result, against LiteRT."""

import numpy as np
import pytest
from testing.closeness import assert_agree
from testing.litert import LiteRt
from testing.tflite_builder import Model, options

RNG = np.random.default_rng(0)


def spectrum_of(model, shape, lengths):
    x = model.input(shape, np.float32)
    bins = (*shape[:-2], lengths[0], lengths[1] // 2 + 1)
    return model.add("RFFT2D", [x, model.integers(lengths)], model.tensor(bins, np.complex64))


@pytest.mark.parametrize(
    ("shape", "lengths"),
    [((3, 1, 64), [1, 64]), ((1, 50), [1, 64]), ((2, 19, 40), [16, 32]), ((3, 4), [4, 8])],
)
def test_each_part_of_a_spectrum(strop, tmp_path, shape, lengths):
    model = Model()
    spectrum = spectrum_of(model, shape, lengths)
    count = int(np.prod(spectrum.shape))
    flat = model.tensor((count,), np.complex64)
    model.add("RESHAPE", [spectrum, model.integers([-1])], flat)
    row = model.add(
        "EXPAND_DIMS", [flat, model.integers(0)], model.tensor((1, count), np.complex64)
    )
    again = model.add("SQUEEZE", [row], model.tensor((count,), np.complex64), options("Squeeze"))
    model.add("COMPLEX_ABS", [again], model.output((count,), np.float32))
    for part in ["REAL", "IMAG"]:
        model.add(part, [spectrum], model.output(spectrum.shape, np.float32))
    path = model.save(tmp_path / "model.tflite")
    x = RNG.standard_normal(shape, np.float32)
    assert_agree(strop.infer(path, [x]), LiteRt(path)([x]), tolerance=1e-5)


def test_other_operators_refuse_complex_numbers(strop, tmp_path):
    model = Model()
    spectrum = spectrum_of(model, (1, 16), [1, 16])
    model.add("SHAPE", [spectrum], model.output((2,), np.int32))
    message = strop.error("inspect", model.save(tmp_path / "model.tflite"))
    assert "SHAPE" in message and "not supported for complex numbers" in message


@pytest.mark.parametrize("target", ["host", "cortex-m4"])
def test_the_magnitude_of_a_reshaped_spectrum(strop, shared, target):
    case = shared / "faults/rfft_magnitude"
    ours = strop.infer(case / "model.tflite", [np.load(case / "input_0.npy")], "--target", target)
    assert_agree(ours, [np.load(case / "output_0.npy")], tolerance=1e-5)


def test_yamnet_frames_its_waveform_inside_the_transform(strop, shared):
    path = shared / "models/more/yamnet.tflite"
    time = np.arange(15600) / 16000
    x = np.float32(0.3 * np.sin(2 * np.pi * 440 * time) + RNG.normal(0, 0.01, time.shape))
    (ours,), (theirs,) = strop.infer(path, [x]), LiteRt(path, reference=True)([x])
    # The scores are int8, and a float's last bit may tip a rounding before them.
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=0.03)
    assert ours.argmax() == theirs.argmax()
    kinds = {kind for step in strop.json("inspect", path)["steps"] for kind in step["kinds"]}
    assert "Fft" in kinds and kinds.isdisjoint({"Gather", "Pad", "Square"})
