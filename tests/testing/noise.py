import numpy as np


def decibels(actual, expected):
    """The ratio of the expected signal to the difference from it."""
    return 10 * np.log10(np.sum(expected**2.0) / np.sum((actual - expected) ** 2.0))
