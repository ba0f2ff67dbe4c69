"""Fast, verified inference code for this CPU, Cortex-M and NPUs, from PyTorch, TFLite or ONNX.

>>> model = strop.load("kws.tflite")
>>> (scores,) = model.run(features)
>>> model.bench("cortex-m4")
"""

from strop import _core
from strop._arrays import TensorInfo
from strop._core import Error
from strop._diff import diff
from strop._load import load
from strop._model import Model
from strop._report import Report
from strop._session import Session

__all__ = ["Error", "Model", "Report", "Session", "TensorInfo", "diff", "load"]
__version__: str = _core.VERSION
