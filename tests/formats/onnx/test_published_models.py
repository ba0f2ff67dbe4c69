"""Models that other people published, against onnxruntime."""

import numpy as np
import onnxruntime
import pytest
from testing.litert import LiteRt

PINS = {
    "basic_pitch": ["serving_default_input_2:0=1,43844,1"],
    "dtln_2": [],
    "fastenhancer_t": [],
    "gtcrn": [],
    "silero_vad": ["input=1,576", "state=2,1,128"],
    "swift_f0": ["input_audio=1,16000"],
    "yunet": ["input=1,3,256,320"],
}


def numbered(folder, stem):
    count = len(list(folder.glob(f"{stem}_*.npy")))
    return [folder / f"{stem}_{index}.npy" for index in range(count)]


STREAMING = ["dtln_2", "fastenhancer_t", "gtcrn", "silero_vad"]


@pytest.mark.parametrize(
    ("name", "target"),
    [(name, "host") for name in PINS]
    + [(name, core) for name in STREAMING for core in ("cortex-m4", "cortex-m55")],
)
def test_model_gives_its_golden_outputs(strop, shared, name, target):
    golden = shared / "models/real/golden" / name
    strop(
        "run",
        shared / f"models/real/{name}.onnx",
        f"--target={target}",
        *(f"--shape={pin}" for pin in PINS[name]),
        *(f"--input={path}" for path in numbered(golden, "input")),
        *(f"--expect={path}" for path in numbered(golden, "output")),
    )


@pytest.mark.parametrize("name", PINS)
def test_converted_model_gives_them_in_litert(strop, shared, tmp_path, name):
    golden = shared / "models/real/golden" / name
    path = tmp_path / "model.tflite"
    pins = [f"--shape={pin}" for pin in PINS[name]]
    strop("convert", shared / f"models/real/{name}.onnx", *pins, "-o", path)
    outputs = LiteRt(path)([np.load(file) for file in numbered(golden, "input")])
    for output, file in zip(outputs, numbered(golden, "output"), strict=True):
        expected = np.load(file)
        np.testing.assert_allclose(output, expected, 0, 1e-5 + 1e-4 * np.abs(expected).max())


@pytest.mark.full
def test_sentence_encoder_matches_onnxruntime(strop):
    from huggingface_hub import hf_hub_download

    model = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    tokens = np.random.default_rng(0).integers(1000, 30000, (2, 16))
    feeds = {
        "input_ids": tokens,
        "attention_mask": (np.arange(16) < np.array([[16], [9]])).astype(np.int64),
        "token_type_ids": np.zeros_like(tokens),
    }
    [expected] = onnxruntime.InferenceSession(model).run(None, feeds)
    [output] = strop.infer(model, feeds.values(), *(f"--shape={name}=2,16" for name in feeds))
    np.testing.assert_allclose(output, expected, rtol=0, atol=1e-4 * np.abs(expected).max())
