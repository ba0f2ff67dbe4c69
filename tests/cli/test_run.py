import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from testing.command import SEED
from testing.examples import INT8_MODEL, TORCH_CALIBRATION, TORCH_MODEL

REFERENCE = ["--prefer", "reference", "--force"]


@pytest.fixture(scope="module")
def sample():
    """An input of the int8 example, the real values that it stands for, and LiteRT's answer."""
    litert = Interpreter(str(INT8_MODEL), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    litert.allocate_tensors()
    port = litert.get_input_details()[0]
    stored = np.random.default_rng(SEED).integers(-128, 128, port["shape"], dtype=np.int8)
    litert.set_tensor(port["index"], stored)
    litert.invoke()
    scale, zero_point = port["quantization"]
    answer = litert.get_tensor(litert.get_output_details()[0]["index"])
    return stored, (stored.astype(np.float64) - zero_point) * scale, answer


def saved(folder, name, array):
    np.save(folder / name, array)
    return folder / name


def test_arrays_as_people_save_them_give_one_result(strop, sample):
    stored, reals, answer = sample
    (clean,) = strop.infer(INT8_MODEL, [stored], *REFERENCE)
    np.testing.assert_allclose(clean, answer, atol=1)
    forms = [reals, reals.astype(">f4"), np.asfortranarray(stored), stored.astype(np.int64)]
    for form in forms:
        np.testing.assert_array_equal(strop.infer(INT8_MODEL, [form], *REFERENCE)[0], clean)


def test_expect_sets_the_exit_status(strop, sample, tmp_path):
    (right,) = strop.infer(INT8_MODEL, [sample[0]], *REFERENCE)
    wrong = right.copy()
    wrong.flat[1] ^= 1
    command = ["run", INT8_MODEL, *REFERENCE, "--input", saved(tmp_path, "x.npy", sample[0])]
    assert "exactly" in strop(*command, "--expect", saved(tmp_path, "y.npy", right)).stdout

    expect_wrong = ["--expect", saved(tmp_path, "z.npy", wrong)]
    assert "the worst, at [0,1]" in strop(*command, *expect_wrong, status=1).stdout
    strop(*command, *expect_wrong, "--atol", 1)


def test_an_output_never_replaces_a_file_that_is_read(strop, tmp_path):
    golden = saved(tmp_path, "output_0.npy", np.zeros((1, 4), np.int8))
    assert "two files" in strop.error("run", INT8_MODEL, "--expect", golden, "--output", tmp_path)
    assert "two files" in strop.error("bench", TORCH_MODEL, "--calibrate", golden, "--json", golden)
    assert not np.load(golden).any()


def test_unscaled_pixels_get_a_warning(strop, sample, tmp_path):
    assert strop("run", INT8_MODEL, "--input", saved(tmp_path, "x.npy", sample[1])).stderr == ""
    unscaled = saved(tmp_path, "unscaled.npy", sample[1] * 255)
    assert "saturate" in strop("run", INT8_MODEL, "--input", unscaled).stderr


def test_frames_are_stacked_calls(strop, sample):
    frames = np.stack([sample[0], sample[0] // 2, sample[0]])
    (stacked,) = strop.infer(INT8_MODEL, [frames], "--frames")
    np.testing.assert_array_equal(stacked, [strop.infer(INT8_MODEL, [x])[0] for x in frames])


def test_a_calibrated_model_still_takes_and_gives_floats(strop):
    x = np.load(TORCH_CALIBRATION)[0]
    calibrate = ["--calibrate", TORCH_CALIBRATION]
    (on_host,) = strop.infer(TORCH_MODEL, [x], *calibrate, *REFERENCE)
    (on_m4,) = strop.infer(TORCH_MODEL, [x], *calibrate, "--target", "cortex-m4")
    assert on_m4.dtype == np.float32
    np.testing.assert_array_equal(on_m4, on_host)
    assert on_m4.argmax() == strop.infer(TORCH_MODEL, [x])[0].argmax()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x[:, 1:], "its shape is"),
        (lambda x: x.view(np.uint8), "it is uint8, but the input"),
        (lambda x: x.astype(np.int32) + 1000, "which the int8 input"),
        (lambda x: x * np.float32("nan"), "it holds NaN"),
    ],
)
def test_an_unfit_input_is_refused_by_name(strop, sample, tmp_path, change, cause):
    path = saved(tmp_path, "unfit.npy", change(sample[0]))
    message = strop.error("run", INT8_MODEL, "--input", path, "--output", tmp_path / "out")
    assert f"{path}: " in message and cause in message
    assert not (tmp_path / "out").exists()


def test_bad_calibration_data_is_refused_by_name(strop, tmp_path):
    samples = np.load(TORCH_CALIBRATION)
    one = saved(tmp_path, "one.npy", samples[..., 1:])
    assert f"{one}: its shape is" in strop.error("run", TORCH_MODEL, "--calibrate", one)
    samples[3].flat[5] = np.nan
    holed = saved(tmp_path, "holed.npy", samples)
    assert f"{holed}: sample 3 holds NaN" in strop.error("run", TORCH_MODEL, "--calibrate", holed)
    assert "no float layer" in strop.error("run", INT8_MODEL, "--calibrate", holed)


@pytest.mark.parametrize("frames", [False, True])
def test_an_input_far_outside_the_calibrated_range(strop, tmp_path, frames):
    samples = np.load(TORCH_CALIBRATION)

    def warnings_for(gain):
        np.save(tmp_path / "x.npy", gain * (samples if frames else samples[0]))
        flags = ["--input", tmp_path / "x.npy", *(["--frames"] if frames else [])]
        return strop("run", TORCH_MODEL, "--calibrate", TORCH_CALIBRATION, *flags).stderr

    assert warnings_for(1.2) == ""
    message = warnings_for(20)
    assert "x.npy: it goes from" in message
    assert f"far outside {samples.min():.4g} to {samples.max():.4g}" in message
