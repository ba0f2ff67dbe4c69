"""Recurrent models as Keras 3 and TensorFlow's converter really export them, held to Keras."""

import fcntl
import hashlib
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from graphs.runtimes import each_call
from testing.closeness import assert_agree, decibels
from testing.command import output_of
from testing.litert import LiteRt
from testing.printed_graph import nodes_after_passes
from testing.tflite_builder import Micro

MAKER = Path(__file__).with_name("make_models.py")
CACHE = Path(sys.prefix).parent  # The Makefile keeps all environments there.
PYTHON = CACHE / "venv-keras/bin/python"

# The recurrent operators that each model comes to. None where it stays unrolled.
CASES = {
    "lstm-plain": {"Lstm": 1},
    "gru-plain": {"Gru": 1},
    "simple-plain": None,
    "sequences-plain": {"Lstm": 1},
    "states-plain": {"Lstm": 1},
    "stacked-plain": {"Gru": 1, "Lstm": 1},
    "bidirectional-plain": {"Gru": 2, "Lstm": 2},
    "backwards-plain": {"Gru": 1},
    "reset_before-plain": {"Gru": 1},
    "relu-plain": None,
    "convolved-plain": {"Lstm": 1},
    "autoencoder-plain": {"Lstm": 2},
    "stateful-plain": {"Lstm": 1},
    "masking-plain": None,
    "embedding-plain": None,
    "stacked-batch": {"Gru": 1, "Lstm": 1},
    "bidirectional-flex": {"Gru": 2, "Lstm": 2},
    "sequences-flex": {"Lstm": 1},
    "masking-flex": None,
    "tricks-flex": None,
    "sequences-lists": {"Lstm": 1},
    "wide-dynamic_range": {"Gru": 1, "Lstm": 1},
    "wide-float16": {"Gru": 1, "Lstm": 1},
    "gru-onnx": {"Gru": 1},
    "simple-onnx": None,
    "masking-onnx": None,
    "bidirectional-onnx": {"Gru": 2, "Lstm": 2},
}

# For the forms that round the weights.
TOLERANCES = {"dynamic_range": 2e-2, "float16": 2e-3}


class Exported:
    def __init__(self, folder):
        [self.path] = folder.glob("model.*")
        self.inputs, *self.outputs = np.load(folder / "calls.npz").values()
        self.flags = []
        if self.path.suffix == ".onnx":
            self.flags = [f"--shape=signal={','.join(map(str, self.inputs.shape[1:]))}"]


@pytest.fixture(scope="module")
def exported():
    """Gives a case. Exporting takes a minute, so the files are kept until their recipe changes."""
    if not PYTHON.exists():
        pytest.skip("needs `make test-tools`")
    recipe = MAKER.read_bytes() + MAKER.with_name("requirements.txt").read_bytes()
    folder = CACHE / "keras" / hashlib.sha256(recipe).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests run in several processes.
        if missing := [case for case in CASES if not (folder / case / "calls.npz").exists()]:
            output_of(PYTHON, MAKER, folder, *missing)
    return lambda case: Exported(folder / case)


def cases(*quick):
    return [pytest.param(case, marks=() if case in quick else pytest.mark.full) for case in CASES]


def check_results(strop, model, case, *flags):
    outputs = strop.infer(model.path, [model.inputs], "--frames", *model.flags, *flags)
    if case.startswith("states"):  # The converter shuffles outputs, but their names keep the order.
        names = [output["name"] for output in strop.json("inspect", model.path)["outputs"]]
        outputs = [outputs[index] for index in np.argsort(names)]
    assert_agree(outputs, model.outputs, TOLERANCES.get(case.partition("-")[2], 1e-4))


def loops_in(strop, model, *flags):
    operators = Counter(node.operator for node in nodes_after_passes(strop, model.path, *flags))
    assert "Tanh" not in operators
    return {name: operators[name] for name in ("Gru", "Lstm") if name in operators}


@pytest.mark.parametrize("case", CASES)
def test_on_the_host(strop, exported, case):
    model = exported(case)
    check_results(strop, model, case)
    if CASES[case]:
        assert loops_in(strop, model, *model.flags) == CASES[case]


@pytest.mark.parametrize("case", cases("stacked-plain", "stateful-plain"))
def test_on_a_microcontroller(strop, exported, case):
    check_results(strop, exported(case), case, "--target", "cortex-m4")


@pytest.mark.parametrize("case", ["bidirectional-flex", "stateful-plain", "embedding-plain"])
def test_converted_files_run_without_loops_or_flex(strop, exported, tmp_path, case):
    model, path = exported(case), tmp_path / "converted.tflite"
    strop("convert", model.path, "--io", "float", "-o", path)
    for runtime in (LiteRt, Micro):
        assert_agree(each_call(runtime(path), [model.inputs]), model.outputs)


@pytest.mark.parametrize("case", ["stacked-plain", "sequences-lists"])
def test_a_quantized_loop_stays_a_loop(strop, exported, tmp_path, case):
    model = exported(case)
    samples = np.random.default_rng(0).standard_normal((32, *model.inputs.shape[1:]), np.float32)
    np.save(tmp_path / "samples.npy", np.concatenate([samples, model.inputs]))
    flags = ["--calibrate", tmp_path / "samples.npy"]
    assert loops_in(strop, model, *flags) == CASES[case]
    [output] = strop.infer(model.path, [model.inputs], "--frames", "--target", "cortex-m4", *flags)
    assert decibels(output, model.outputs[0]) > 25


@pytest.mark.parametrize("case", ["sequences-plain", "sequences-flex", "convolved-plain"])
def test_streaming(strop, exported, case):
    model = exported(case)
    assert_agree(strop.infer(model.path, [model.inputs[0]], "--stream", 2), [model.outputs[0][0]])
