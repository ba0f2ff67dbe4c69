"""The cross-built programs give what this machine's does, in a folder with a Unicode name."""

import re
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from testing.command import ROOT, output_of
from testing.places import CACHE

pytestmark = pytest.mark.full

FOLDER = "modèles 模型 🙂"
SHAPES = f"{FOLDER}/shapes.tflite"
GESTURES = f"{FOLDER}/gestures.pt2"
WAKE_WORD = f"{FOLDER}/wake_word.pt2"
INT8_GESTURES = [GESTURES, "--calibrate", f"{FOLDER}/gestures_calibration.npy"]
INT8_WAKE_WORD = [WAKE_WORD, "--calibrate", f"{FOLDER}/wake_word_calibration.npy"]
EXACT = "ceil|floor|fmax|fmin|fmod|frexp|ldexp|l*rint|l*round|nearbyint|nextafter|sqrt|trunc"
# Only XNNPACK calls cbrt, and what cabs gives is only compared within a margin.
HARMLESS = f"{EXACT}|cbrt|cabs"


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / FOLDER)
    monkeypatch.chdir(tmp_path)
    return tmp_path / FOLDER


@pytest.fixture
def require_same_files(strop, other, tmp_path):
    """Runs a command in which {} is a new folder for its outputs, with both programs."""

    def files_of(program, arguments):
        folder = tmp_path / "résultats"
        program(*(argument.format(folder.name) for argument in arguments))
        files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        shutil.rmtree(folder)
        return files

    def compare(*arguments):
        expected, actual = files_of(strop, arguments), files_of(other, arguments)
        assert expected and actual.keys() == expected.keys()
        assert [name for name in expected if actual[name] != expected[name]] == []

    return compare


@pytest.mark.parametrize("model", [SHAPES, GESTURES, WAKE_WORD])
def test_inspect(strop, other, model):
    assert other.json("inspect", model) == strop.json("inspect", model)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        ([SHAPES, "--with-benchmark"], "cortex-m4"),
        ([SHAPES], "cortex-m0plus"),
        ([SHAPES], "rv32imc"),
        ([GESTURES], "cortex-m7"),
        (INT8_GESTURES, "cortex-m55"),
        ([*INT8_GESTURES, "--activations", "int16"], "portable"),
        ([WAKE_WORD], "cortex-m55"),
        ([*INT8_WAKE_WORD, "--stream", "640"], "cortex-m4"),
    ],
)
def test_compile(require_same_files, model, target):
    require_same_files("compile", *model, "--target", target, "--no-verify", "-o", "{}")


@pytest.mark.parametrize("sdk", ["arduino", "zephyr"])
def test_package(require_same_files, sdk):
    require_same_files("compile", SHAPES, "--package", sdk, "--no-verify", "-o", "{}")


@pytest.mark.parametrize("model", [[SHAPES], [GESTURES], INT8_GESTURES, INT8_WAKE_WORD])
def test_convert(require_same_files, model):
    require_same_files("convert", *model, "-o", "{}/converted.tflite")


def test_every_inexact_function_is_carried(strop, platform):
    """One that is missing here belongs into cmake/cross/math."""

    def symbols(*arguments):
        return set(re.findall(r"^\w+", output_of("nm", "-j", *arguments), re.MULTILINE))

    libm = output_of("cc", "-print-file-name=libm.so.6").strip()
    used = symbols("-D", "--undefined-only", strop.program.with_name("libstrop.so"))
    used &= symbols("-D", "--defined-only", libm)
    carried = symbols("--defined-only", CACHE / platform / "libraries/lib/libmath.a")
    assert "expf" in used
    assert [name for name in used - carried if not re.fullmatch(f"({HARMLESS})f?", name)] == []


def test_functions_of_the_math_library(require_same_files):
    """Constants are folded, so every bit of these functions' results ends up in the file."""
    import onnx
    from onnx import helper, numpy_helper

    values = np.random.default_rng(1).uniform(0.01, 4, 2000).astype(np.float32)
    constants = {"c": np.concatenate([values, -values]), "positive": np.tile(values, 2)}
    unary = ["Exp", "Sin", "Cos", "Tanh", "Erf", "Sigmoid", "Softplus", "Elu", "Gelu", "Softmax"]
    calls = [*((name, ["c"]) for name in unary), ("Log", ["positive"]), ("Pow", ["positive", "c"])]
    nodes = [helper.make_node(name, inputs, [name]) for name, inputs in calls]
    nodes += [helper.make_node("Add", ["x", name], [f"{name}_sum"]) for name, _ in calls]
    x, *outputs = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2 * len(values)])
        for name in ["x", *(f"{name}_sum" for name, _ in calls)]
    )
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = helper.make_graph(nodes, "functions", [x], outputs, tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)])
    onnx.save(model, f"{FOLDER}/functions.onnx", save_as_external_data=True, location="données")
    require_same_files("convert", f"{FOLDER}/functions.onnx", "-o", "{}/functions.tflite")


@pytest.mark.parametrize(
    "model", [[SHAPES], INT8_GESTURES, [GESTURES], [WAKE_WORD, "--stream", "640"]]
)
def test_run(strop, other, model):
    command = ["run", *model, "--input", model[0].rsplit(".", 1)[0] + "_input.npy"]
    strop(*command, "--output", "expected")
    other(*command, "--expect", "expected/output_0.npy")


def test_data_files(require_same_files, examples):
    random = np.random.default_rng(1)
    picture = Image.fromarray(random.integers(0, 256, (40, 48, 3), np.uint8))
    picture.save(examples / "dessin é.png")
    picture.save(examples / "dessin é.jpg")
    with wave.open(str(examples / "son é.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(random.integers(-9000, 9000, 8000, np.int16).tobytes())
    np.savez_compressed(examples / "é.npz", x=np.load(examples / "gestures_input.npy"))

    fitted = ["--resize", "stretch", "--range", "0,1"]
    for model, name, options in [
        (SHAPES, "dessin é.png", fitted),
        (SHAPES, "dessin é.jpg", fitted),
        (WAKE_WORD, "son é.wav", ["--range", "-1,1"]),
        (GESTURES, "é.npz", []),
    ]:
        command = ["compile", model, "--target", "portable", "--no-verify", "--with-benchmark"]
        require_same_files(*command, "--input", f"{FOLDER}/{name}", *options, "-o", "{}")


@pytest.mark.parametrize("model", [SHAPES, GESTURES])
def test_bench_verifies_the_host_kernels_on_two_threads(other, model):
    assert other.json("bench", model, "--threads", "2")["verified"]


def test_a_cached_start_gives_the_same_outputs(other):
    command = ["run", GESTURES, "--input", f"{FOLDER}/gestures_input.npy", "--cache", "gardé"]
    first = other(*command).stdout
    kept = {path: path.stat().st_ino for path in Path("gardé").glob("gestures-*")}
    assert other(*command).stdout == first
    assert kept and kept == {path: path.stat().st_ino for path in kept}


def test_diff(strop, other):
    strop("bench", SHAPES, "--target", "cortex-m4", "--record", "avant é")
    strop("bench", SHAPES, "--target", "cortex-m4", "--optimize", "ram", "--record", "après")
    expected = strop("diff", "avant é", "après").stdout
    assert other("diff", "avant é", "après", "--html", "é.html").stdout.startswith(expected)


def test_a_recorded_run_opens_here(strop, other):
    other("bench", SHAPES, "--record", "là")
    strop("diff", "là", "là")
