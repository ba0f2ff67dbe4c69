"""Imports strop and its peers in the order given, and runs each on the same model."""

import importlib
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
x = np.load(folder / "x.npy")


def in_strop(strop):
    return strop.Session(strop.load(folder / "m.pt2"), prefer="xnnpack", threads=2).run(x)[0]


def in_torch(torch):
    return torch.export.load(folder / "m.pt2").module()(torch.tensor(x)).detach().numpy()


def in_executorch(runtime):
    program = runtime.Runtime.get().load_program(folder / "m.pte")
    return program.load_method("forward").execute([sys.modules["torch"].tensor(x)])[0].numpy()


def in_onnxruntime(onnxruntime):
    return onnxruntime.InferenceSession(folder / "m.onnx").run(None, {"x": x})[0]


RUNNERS = {
    "strop": in_strop,
    "torch": in_torch,
    "executorch.runtime": in_executorch,
    "onnxruntime": in_onnxruntime,
}

# Each runs before the next is imported, and again after all are.
for name in sys.argv[2:] * 2:
    output = RUNNERS[name](importlib.import_module(name))
    np.testing.assert_allclose(output, np.load(folder / "y.npy"), atol=1e-5, err_msg=name)
print(sys.modules["strop"].__file__)
