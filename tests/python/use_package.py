"""Goes through the installed package once, on any system. Its argument is the examples' folder."""

import shutil
import sys
from pathlib import Path

import numpy as np

import strop

examples = Path(sys.argv[1])
shutil.copy(examples / "gestures.pt2", "gestes 模型.pt2")
model = strop.load("gestes 模型.pt2")
int8 = model.quantize(np.load(examples / "gestures_calibration.npy"))
x = np.load(examples / "gestures_input.npy")
(scores,) = strop.Session(model, threads=2).run(x)
assert scores.argmax() == int8.run(x)[0].argmax()

int8.compile("cortex-m4", "sortie é", verify=False)
assert Path("sortie é/model.c").stat().st_size > 0
try:
    strop.load("absent é.onnx")
except strop.Error as error:
    assert "absent é.onnx" in str(error)
else:
    raise AssertionError("a missing file was loaded")
