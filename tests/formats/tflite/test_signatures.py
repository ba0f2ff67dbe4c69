"""TFLite signatures are read, shown, accepted and kept, against LiteRT's signature runner."""

import numpy as np
import onnx.parser
import pytest
from ai_edge_litert.interpreter import Interpreter
from testing.closeness import assert_agree
from testing.command import ROOT
from testing.tflite_builder import Model, options, schema, write_model

A, B = np.array([5, 7], np.float32), np.array([1, 2], np.float32)


def named(**tensors):
    return [schema.TensorMapT(name, tensor.index) for name, tensor in tensors.items()]


def signed_model(path, *keys):
    """`subtract` is a - b, in a subgraph that lists b first. `negate` has another subgraph."""
    model = Model()
    b, a = model.input([2], np.float32), model.input([2], np.float32)
    difference = model.add("SUB", [a, b], model.output([2], np.float32), options("Sub"))
    with model.subgraph():
        negated = model.add("NEG", [a], model.tensor([2], np.float32))
    stored = schema.ModelT.InitFromPackedBuf(model.save(path).read_bytes())
    stored.subgraphs[1].inputs, stored.subgraphs[1].outputs = [a.index], [negated.index]
    signatures = {
        "subtract": (named(a=a, b=b), named(difference=difference), "subtract", 0),
        "negate": (named(x=a), named(x=negated), "negate", 1),
    }
    stored.signatureDefs = [schema.SignatureDefT(*signatures[key]) for key in keys]
    return write_model(stored, path)


@pytest.fixture
def subtract(tmp_path):
    np.save(tmp_path / "a.npy", A)
    np.save(tmp_path / "b.npy", B)
    return signed_model(tmp_path / "subtract.tflite", "subtract")


@pytest.fixture
def both(tmp_path):
    return signed_model(tmp_path / "both.tflite", "subtract", "negate")


def in_litert(path, key, **inputs):
    return Interpreter(str(path)).get_signature_runner(key)(**inputs)


def names_in(report):
    return [port["name"] for port in report["inputs"] + report["outputs"]]


@pytest.mark.parametrize("command", ["inspect", "run", "bench", "compile", "convert"])
def test_several_signatures_need_a_choice(strop, both, tmp_path, command):
    flags = {"compile": ["--target", "cortex-m4", "-o", "c"], "convert": ["-o", "out.tflite"]}
    words = [command, both, *flags.get(command, [])]
    message = strop.error(*words, cwd=tmp_path)
    assert "2 signatures: 'subtract', 'negate'. Choose one with --signature" in message
    message = strop.error(*words, "--signature", "add", cwd=tmp_path)
    assert "no signature 'add'. Give --signature one of 'subtract', 'negate'" in message


def test_the_chosen_signature_runs(strop, both, tmp_path):
    expected = [in_litert(both, "negate", x=A)["x"]]
    assert_agree(strop.infer(both, [A], "--signature", "negate"), expected)
    assert_agree(strop.infer(signed_model(tmp_path / "one.tflite", "negate"), [A]), expected)


def test_a_file_without_signatures_takes_no_choice(strop, tmp_path):
    for path in (signed_model(tmp_path / "none.tflite"), ROOT / "examples/gestures.pt2"):
        assert "Leave out --signature" in strop.error("inspect", path, "--signature", "negate")


def test_names_are_shown_in_the_order_of_the_subgraph(strop, subtract, tmp_path):
    report = strop.json("inspect", subtract)
    assert (report["signature"], names_in(report)) == ("subtract", ["b", "a", "difference"])
    printed = strop("run", subtract, "--input", "b.npy", "--input", "a.npy", cwd=tmp_path).stdout
    assert printed.startswith("input 0, b: b.npy\ninput 1, a: a.npy\ndifference: float32[2]\n  4 5")
    strop("compile", subtract, "--target", "cortex-m4", "-o", tmp_path)
    header = (tmp_path / "model.h").read_text()
    assert header.index(" b: float32") < header.index(" a: float32") < header.index("difference: ")


@pytest.mark.parametrize("name", ["a", "tensor_1"])
def test_inputs_answer_to_their_names_and_to_their_tensors(strop, subtract, tmp_path, name):
    np.save(tmp_path / "y.npy", in_litert(subtract, "subtract", a=A, b=B)["difference"])
    rest = ["--input", "b=b.npy", "--expect", "difference=y.npy"]
    strop("run", subtract, "--input", f"{name}=a.npy", "--shape", f"{name}=2", *rest, cwd=tmp_path)
    strop("run", subtract, "--const", f"{name}=a.npy", *rest, cwd=tmp_path)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("b.npy", "Write each as NAME=X.npy, or none"),
        ("c=b.npy", "--input names 'c', but the model has 'b', 'a'"),
        ("tensor_1=b.npy", "--input names 'a' twice"),
    ],
)
def test_wrong_names_are_refused(strop, subtract, tmp_path, second, message):
    words = ["run", subtract, "--input", "a=a.npy", "--input", second]
    assert message in strop.error(*words, cwd=tmp_path)


def test_a_file_with_an_equals_sign_is_still_a_file(strop, subtract, tmp_path):
    np.save(tmp_path / "a=b.npy", B)
    printed = strop("run", subtract, "--input", "a=b.npy", "--input", "a.npy", cwd=tmp_path).stdout
    assert printed.endswith("  4 5\n")


def test_a_named_input_is_not_written_over(strop, subtract, tmp_path):
    np.save(tmp_path / "output_0.npy", A)
    words = ["--input", "a=output_0.npy", "--input", "b=b.npy", "--output", "."]
    assert "output_0.npy" in strop.error("run", subtract, *words, cwd=tmp_path)


@pytest.mark.parametrize(("key", "inputs"), [("subtract", {"a": A, "b": B}), ("negate", {"x": A})])
def test_convert_keeps_the_signature(strop, both, tmp_path, key, inputs):
    path = tmp_path / "out.tflite"
    report = strop.json("convert", both, "--signature", key, "-o", path)
    np.testing.assert_equal(in_litert(path, key, **inputs), in_litert(both, key, **inputs))
    assert (report["signature"], names_in(strop.json("inspect", path))) == (key, names_in(report))


def test_convert_reports_a_repeated_output_as_the_signature_names_it(strop, tmp_path):
    text = """<ir_version: 8, opset_import: ["": 17]>
        m (float[2] a, float[2] b) => (float[2] gap, float[2] gap) { gap = Sub(a, b) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    report = strop.json("convert", tmp_path / "model.onnx", "-o", tmp_path / "out.tflite")
    results = in_litert(tmp_path / "out.tflite", "serving_default", a=A, b=B)
    assert len(report["outputs"]) == 2
    np.testing.assert_equal(results, {output["name"]: A - B for output in report["outputs"]})


def test_other_formats_get_a_signature_with_their_names(strop, tmp_path):
    text = """<ir_version: 8, opset_import: ["": 17]>
        m (float[2] right, float[2] left) => (float[2] gap) { gap = Sub(left, right) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "model.onnx")
    strop("convert", tmp_path / "model.onnx", "-o", tmp_path / "out.tflite")
    results = in_litert(tmp_path / "out.tflite", "serving_default", left=A, right=B)
    np.testing.assert_equal(results, {"gap": A - B})


def test_python_takes_a_signature_and_both_kinds_of_name(both):
    import strop

    with pytest.raises(strop.Error, match="2 signatures"):
        strop.load(both)
    model = strop.load(both, signature="subtract")
    assert [info.name for info in model.inputs] == ["b", "a"]
    for inputs in ({"a": A, "b": B}, {"tensor_1": A, "tensor_0": B}):
        assert_agree(model.run(inputs), [A - B])


def test_reported_models(strop, shared, tmp_path):
    case = shared / "faults/two_signatures"
    assert "'encode'" in strop.error("run", case / "model.tflite")
    arrays = ["--input", case / "input_0.npy", "--expect", case / "output_0.npy"]
    strop("run", case / "model.tflite", "--signature", "encode", *arrays)

    source, path = shared / "faults/signature_order/model.tflite", tmp_path / "out.tflite"
    assert names_in(strop.json("convert", source, "-o", path)) == ["b", "a", "difference"]
    signatures = [Interpreter(str(file)).get_signature_list() for file in (source, path)]
    assert signatures[0] == signatures[1]
