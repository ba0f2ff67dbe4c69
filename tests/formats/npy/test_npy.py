import numpy as np
import pytest
from testing.tflite_builder import Model

SHAPE = (2, 3, 4)
VALUES = np.arange(24).reshape(SHAPE)


@pytest.fixture
def identity(tmp_path):
    model = Model()
    operands = [model.input(SHAPE, np.float32), model.integers(SHAPE)]
    model.add("RESHAPE", operands, model.output(SHAPE, np.float32))
    return model.save(tmp_path / "identity.tflite")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", "<f8", ">f8", "i1", ">i2", "<u2", "<u8"])
def test_arrays_as_numpy_saves_them(strop, identity, dtype, order):
    (output,) = strop.infer(identity, [VALUES.astype(dtype, order)])
    assert output.dtype == np.float32
    np.testing.assert_array_equal(output, VALUES)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (VALUES.astype(object), "not real numbers"),
        (VALUES.astype(np.complex64), "not real numbers"),
        (np.zeros(SHAPE, [("x", "f4")]), "holds records"),
        (np.full(SHAPE, 2**63, np.uint64), "outside int64"),
    ],
)
def test_elements_that_are_refused(strop, identity, tmp_path, array, message):
    np.save(tmp_path / "x.npy", array)
    assert message in strop.error("run", identity, "--input", tmp_path / "x.npy")


@pytest.mark.parametrize(
    ("kept", "message"), [(0, "is empty"), (3, "not a .npy"), (40, "header"), (-1, "cut short")]
)
def test_truncated_files(strop, identity, tmp_path, kept, message):
    path = tmp_path / "x.npy"
    np.save(path, VALUES)
    path.write_bytes(path.read_bytes()[:kept])
    error = strop.error("run", identity, "--input", path)
    assert "x.npy" in error
    assert message in error


def test_every_float16_is_widened_exactly(strop, tmp_path):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    model = Model()
    model.outputs.append(model.input(values.shape, np.float32))
    (output,) = strop.infer(model.save(tmp_path / "identity.tflite"), [values])
    np.testing.assert_array_equal(output, values.astype(np.float32))
