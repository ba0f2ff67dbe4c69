"""Archives of arrays, and arrays in other shapes than a model's own."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

A, B = np.random.default_rng(0).normal(size=(2, 5, 2)).astype("f")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_keys_are_matched_to_inputs_and_outputs(strop, difference, fed, save):
    save("all.npz", b=B, a=A, add=A + B, sub=A - B, notes=np.array([{}], object))
    strop("run", difference, "--frames", "--input", "all.npz", "--expect", "all.npz")
    swapped = ["b=all.npz:a", "--input", "a=all.npz:b", "--frames"]
    assert_array_equal(fed(difference, *swapped)[:, 0], B - A)
    save("numbered.npz", A[0], B[0])
    assert_array_equal(fed(difference, "numbered.npz")[0], A[0] - B[0])
    save("other.npz", p=A, q=B)
    assert "other.npz:KEY" in strop.error("run", difference, "--input", "other.npz")


def test_an_array_is_chosen_only_if_no_other_fits(strop, echo, fed):
    np.savez("a.npz", labels=np.arange(5), test=A)
    assert_array_equal(fed(echo([1, 2]), "a.npz", "--frames")[:, 0], A)
    np.savez("a.npz", train=A, test=B)
    assert "as in a.npz:train" in strop.error("run", echo([1, 2]), "--input", "a.npz")
    assert "Choose from train, test" in strop.error("run", echo([1, 2]), "--input", "a.npz:tset")


def test_nothing_is_unpickled(strop, echo):
    np.savez("a.npz", x=A.astype(object))
    assert "never unpickles" in strop.error("run", echo([1, 2]), "--input", "a.npz")


def test_a_changed_byte_is_noticed(strop, echo):
    np.savez("a.npz", x=A)
    Path("a.npz").write_bytes(Path("a.npz").read_bytes().replace(A.tobytes(), B.tobytes()))
    assert "damaged" in strop.error("run", echo([5, 2]), "--input", "a.npz")


def test_axes_of_size_one_may_be_missing(strop, echo, fed):
    np.save("a.npy", A)
    assert_array_equal(fed(echo([1, 5, 2, 1]), "a.npy"), A[None, ..., None])
    assert_array_equal(fed(echo([1, 2]), "a.npy", "--frames"), A[:, None])
    assert "--frames" in strop.error("run", echo([1, 2]), "--input", "a.npy")


@pytest.mark.parametrize(
    ("shape", "model", "side"),
    [
        ([1, 5, 6, 3], [1, 3, 5, 6], "last"),
        ([5, 6, 3], [1, 3, 5, 6], "last"),
        ([7, 1, 5, 6, 3], [1, 3, 5, 6], "last"),
        ([7, 3, 5, 6], [1, 5, 6, 3], "first"),
    ],
)
def test_the_advice_to_transpose_works(strop, echo, shape, model, side):
    np.save("a.npy", np.zeros(shape, "f"))
    for command in ("run", "eval"):
        message = strop.error(command, echo(model), "--input", "a.npy")
        assert f"channels {side}, and" in message
    order = re.search(r"transpose\(x, \((.*)\)\)", message)[1].split(",")
    np.save("a.npy", np.zeros(shape, "f").transpose(*map(int, order)))
    strop("eval", echo(model), "--input", "a.npy")


def test_a_long_array_is_cut_only_on_request(strop, echo, fed):
    np.save("a.npy", A.T)
    assert "--hop 3" in strop.error("run", echo([1, 2, 3]), "--input", "a.npy")
    windows = sliding_window_view(A, 3, axis=0)[::2, None]
    assert_array_equal(fed(echo([1, 2, 3]), "a.npy", "--hop", 2), windows)


def test_scaling(strop, echo, fed):
    pixels = np.arange(0, 240, 20, np.uint8).reshape(3, 2, 2)
    np.save("a.npy", pixels)
    given = fed(echo([1, 3, 2, 2]), "a.npy", "--range", "0,1", "--mean", "0,1,2")
    assert_allclose(given[0], pixels / 255 - np.arange(3).reshape(3, 1, 1), rtol=1e-6)
    np.save("a.npy", A)
    assert "no effect" in strop.error("run", echo([5, 2]), "--input", "a.npy", "--range", "0,1")
