"""The bundled examples, which need no folder of public models."""

from testing.command import ROOT

INT8_MODEL = ROOT / "examples/shapes.tflite"
TORCH_MODEL = ROOT / "examples/gestures.pt2"
TORCH_CALIBRATION = ROOT / "examples/gestures_calibration.npy"
