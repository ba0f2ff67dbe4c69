"""Files from bug reports, with what their own runtimes give."""

import shutil

import numpy as np
import pytest
from testing.everywhere import check_everywhere

TOLERANCES = {
    "conv3d": 1e-4,
    "grid_sample": 1e-4,
    "onnx_float16": 2e-3,
    "ort_qoperator": 1e-6,
    "runtime_slice": 0,
}


@pytest.mark.parametrize("name", TOLERANCES)
def test_matches_its_runtime(strop, shared, tmp_path, name):
    case = shared / "faults" / name
    [model] = case.glob("model.*")
    inputs, outputs = (
        [np.load(path) for path in sorted(case.glob(f"{kind}_*.npy"))]
        for kind in ["input", "output"]
    )
    path = shutil.copyfile(model, tmp_path / model.name)
    check_everywhere(strop, path, inputs, outputs, TOLERANCES[name], ["--io", "float"])
