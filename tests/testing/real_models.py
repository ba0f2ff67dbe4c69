"""The published models that fit an emulated board, and the arguments that each needs."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RealModel:
    path: str
    pins: tuple = ()
    is_calibrated: bool = False

    def __str__(self):
        return self.path.split("/")[-1].split(".")[0] + ("-int8" if self.is_calibrated else "")

    def arguments(self, shared, folder):
        """For a command line. Calibration samples are the golden input at several volumes."""
        model = shared / f"models/{self.path}"
        words = [model, *(f"--shape={pin}" for pin in self.pins)]
        if not self.is_calibrated:
            return words
        for golden in sorted((model.parent / "golden" / model.stem).glob("input_*.npy")):
            sample = np.load(golden)
            volumes = (1, 0.5, 0.25) if sample.dtype == np.float32 else (1, 1, 1)
            np.save(folder / golden.name, np.stack([sample * volume for volume in volumes]))
            words += ["--calibrate", folder / golden.name]
        return [*words, "--min-snr=0"]


_TFLITE = [
    *(f"mlperf-tiny/{name}" for name in ["kws", "vww", "ic", "ad", "sww"]),
    *(f"real/{name}" for name in ["person_detect", "micro_speech", "dtln_int8", "okay_nabu"]),
    *(f"real/{name}" for name in ["seanet_transpose_conv", "lyragan", "selfie_segmentation"]),
    *(f"more/{name}" for name in ["ds_cnn_int16", "lstm_unrolled", "mobilenet_uint8"]),
    *(f"more/{name}" for name in ["hand_recrop", "dtln_dynamic_range"]),
]
_ONNX_PINS = {
    "gtcrn": (),
    "fastenhancer_t": (),
    "dtln_2": (),
    "silero_vad": ("input=1,576", "state=2,1,128"),
}

REAL_MODELS = [
    *(RealModel(f"{name}.tflite") for name in _TFLITE),
    RealModel("more/streaming_tcn.onnx"),
    *(
        RealModel(f"real/{name}.onnx", pins, is_calibrated)
        for name, pins in _ONNX_PINS.items()
        for is_calibrated in (False, True)
    ),
]
