"""What it means for two results to agree."""

import numpy as np


def assert_agree(actual, expected, tolerance=1e-4):
    """Lists of arrays: integers are equal, floats within `tolerance` of the largest magnitude."""
    assert len(actual) == len(expected)
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        if np.issubdtype(theirs.dtype, np.floating):
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())
        else:
            np.testing.assert_array_equal(ours, theirs)


def decibels(actual, expected):
    """The ratio of signal to noise."""
    noise = np.sum(np.square(actual - expected, dtype=np.float64))
    return 10 * np.log10(np.sum(np.square(expected, dtype=np.float64)) / max(noise, 1e-300))
