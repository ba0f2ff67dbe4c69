"""Writes WAV files with Python's own module."""

import wave
from pathlib import Path

import numpy as np


def write_wav(path, samples, rate=16000, bits=16):
    """`samples` are signed integers, as [steps] or [steps, channels]."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    samples = np.asarray(samples, "<i4") + (128 if bits == 8 else 0)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples[0].size, bits // 8, rate, 0, "NONE", ""))
        file.writeframes(samples.reshape(-1, 1).view("u1")[:, : bits // 8].tobytes())
    return path
