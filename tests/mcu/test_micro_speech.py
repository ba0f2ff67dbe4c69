"""micro_speech goes from a WAV file to its answer, with TFLite Micro's bytes."""

import wave

import numpy as np
import pytest
from graphs.runtimes import each_call
from numpy.lib.stride_tricks import sliding_window_view
from testing.command import ROOT, output_of
from testing.firmware import build, cross_compiler
from testing.tflite_builder import Micro

FRONT_END = "models/more/audio_preprocessor.tflite"
CLASSIFIER = "models/real/micro_speech.tflite"
WORDS = ["silence", "unknown", "yes", "no"]


@pytest.fixture
def bands(shared, tmp_path):
    """Writes three seconds of speech to sound.wav, and gives TFLite Micro's features for them."""
    with (
        wave.open(str(shared / "audio/test.wav")) as whole,
        wave.open(str(tmp_path / "sound.wav"), "wb") as part,
    ):
        part.setparams(whole.getparams())
        part.writeframes(samples := whole.readframes(480 + 150 * 320))
    frames = sliding_window_view(np.frombuffer(samples, np.int16), 480)[::320]
    return each_call(Micro(shared / FRONT_END), [frames[:, None].copy()])[0]


def test_as_firmware_on_the_m4(strop, shared, tmp_path, bands):
    for name, model in (("bands", FRONT_END), ("speech", CLASSIFIER)):
        strop("compile", shared / model, "--target", "cortex-m4", "--name", name, "-o", tmp_path)
    example = ROOT / "examples/firmware"
    build(
        *cross_compiler("arm-none-eabi-gcc", "cortex-m4", "soft"),
        *("-O2", "-Wall", "-Wextra", "-nostartfiles", "--specs=nano.specs", "--specs=rdimon.specs"),
        *(
            "-Wl,--gc-sections",
            "-T",
            example / "board.ld",
            "-I",
            tmp_path,
            "-o",
            tmp_path / "image",
        ),
        *(example / "startup.c", example / "micro_speech.c", *tmp_path.glob("*.c")),
    )
    board = ["qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-semihosting"]
    printed = output_of(*board, "-kernel", "image", cwd=tmp_path, timeout=120)

    scores = scores_for(shared, bands)[:, 0]
    assert len(np.unique(scores, axis=0)) > 50
    assert printed.splitlines() == [
        " ".join([*map(str, row), WORDS[row.argmax()]]) for row in scores
    ]


def scores_for(shared, bands):
    seconds = sliding_window_view(bands, (49, 40)).reshape(-1, 1, 49 * 40).copy()
    return each_call(Micro(shared / CLASSIFIER), [seconds])[0]


def test_on_the_command_line(strop, shared, tmp_path, bands):
    def run(model, data, hop):
        strop("run", shared / model, "--input", data, "--hop", hop, "--output", "out", cwd=tmp_path)
        return np.load(tmp_path / "out/output_0.npy")

    ours = run(FRONT_END, "sound.wav", 320)
    np.testing.assert_array_equal(ours, bands)
    np.save(tmp_path / "rows.npy", ours.ravel())
    np.testing.assert_array_equal(run(CLASSIFIER, "rows.npy", 40), scores_for(shared, bands))
