import json

import onnx
from onnx import helper
from testing.command import ROOT
from testing.examples import TORCH_CALIBRATION, TORCH_MODEL


def test_describes_the_model_as_the_target_gets_it(strop):
    on_host = strop.json("inspect", TORCH_MODEL)
    assert [(port["shape"], port["dtype"]) for port in on_host["inputs"]] == [
        ([1, 3, 128], "float32")
    ]
    assert on_host["operators"]["Conv"] == 3 and on_host["unsupported"] == []

    for_m4 = [TORCH_MODEL, "--calibrate", TORCH_CALIBRATION, "--target", "cortex-m4"]
    (port,) = strop.json("inspect", *for_m4, "--channels-last", env={"PATH": ""})["inputs"]
    assert (port["shape"], port["dtype"]) == ([1, 128, 3], "int8") and port["scale"] > 0
    assert strop.json("inspect", *for_m4, "--io", "float")["outputs"][0]["dtype"] == "float32"
    assert strop.json("bench", *for_m4, "--channels-last", "--io", "float")["verified"]


def test_lists_every_unsupported_operator_and_still_reports(strop, tmp_path):
    def square(name):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2, 2])

    nodes = [
        helper.make_node("Unique", ["x"], ["a"], name="first"),
        helper.make_node("Relu", ["a"], ["b"], name="fine"),
        helper.make_node("Det", ["b"], ["y"], name="second"),
    ]
    model = tmp_path / "odd.onnx"
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", [square("x")], [square("y")])), model)

    report = json.loads(strop("inspect", model, "--json", "-", status=2).stdout)
    assert report["inputs"][0]["shape"] == [2, 2]
    assert [entry["name"] for entry in report["unsupported"]] == ["first", "second"]
    for command in (["bench"], ["run"], ["convert", "-o", tmp_path / "out.tflite"]):
        message = strop.error(*command, model)
        assert "Unique at 'first'" in message and "Det at 'second'" in message


def test_the_manual_s_operator_table_is_current(strop):
    assert strop("ops").stdout == (ROOT / "docs/operators.md").read_text(), "run: strop ops"
    operators = strop.json("ops")["operators"]
    assert operators["Conv"]["cortex-m"] == ["float32", "int8"]
    assert operators["LayerNorm"]["cortex-m"] == ["float32", "int8"]
    assert operators["LayerNorm"]["convert"] == ["float32"]
    assert operators["FixedFft"]["cortex-m"] == ["int16", "int32"]
    assert operators["CastUnsigned"]["ethos-u85"] == []  # Vela has no uint32.
    assert operators["Svdf"]["convert"] == ["int8"]
