"""Slices at positions that arrive at run time: the source runtime's result, or a failed run."""

import numpy as np
import onnx
import pytest
import torch
from testing.closeness import assert_agree
from testing.everywhere import check_everywhere
from testing.litert import LiteRt
from testing.onnx_cases import numbered, onnxruntime_outputs
from testing.pytorch import Function, export
from testing.tflite_builder import Model, options

X = numbered((3, 8))


def check_positions(strop, path, reference, inside, outside):
    """`inside` and `outside` hold values of the model's second input."""
    check_everywhere(strop, path, [X, inside[0]], reference([X, inside[0]]))
    for position in inside[1:]:
        assert_agree(strop.infer(path, [X, position]), reference([X, position]))
    for position in outside:
        with pytest.raises(AssertionError, match=r"(?s)exit 2.*index"):
            strop.infer(path, [X, position])


def test_tflite_slices(strop, tmp_path):
    model = Model()
    x, start = model.input(X.shape, np.float32), model.input((1,), np.int32)

    def pair(first, second):
        parts = [model.integers([first]), second]
        return model.add(
            "CONCATENATION", parts, model.tensor((2,), np.int32), options("Concatenation")
        )

    end = model.add(
        "ADD", [start, model.integers([3])], model.tensor((1,), np.int32), options("Add")
    )
    bounds = [x, pair(1, start), pair(3, end)]
    for shape, steps, fields in [
        ((2, 3), [1, 1], {}),
        ((3, 2), [1, 2], {"beginMask": 1, "endMask": 1}),
        ((2,), [1, 1], {"shrinkAxisMask": 2}),
    ]:
        output = model.output(shape, np.float32)
        inputs = [*bounds, model.integers(steps)]
        model.add("STRIDED_SLICE", inputs, output, options("StridedSlice", **fields))
    path = model.save(tmp_path / "strided.tflite")
    check_positions(
        strop, path, LiteRt(path), np.int32([[2], [5], [-4], [-8]]), np.int32([[6], [-3]])
    )

    model.outputs.clear()
    model.add("SLICE", [x, bounds[1], model.integers([-1, 3])], model.output((2, 3), np.float32))
    path = model.save(tmp_path / "plain.tflite")
    check_positions(strop, path, LiteRt(path), np.int32([[5], [0]]), np.int32([[6], [-4]]))


def test_tflite_moves_an_update_until_it_fits(strop, tmp_path):
    model = Model()
    x, starts = model.input(X.shape, np.float32), model.input((2,), np.int32)
    inputs = [x, model.constant(-numbered((2, 3))), starts]
    model.add("DYNAMIC_UPDATE_SLICE", inputs, model.output(X.shape, np.float32))
    path = model.save(tmp_path / "model.tflite")
    check_positions(strop, path, LiteRt(path), np.int32([[1, 2], [0, 5], [-3, 99], [2, -1]]), [])


def onnx_slice(folder, end):
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 17]>
        g (float[3,8] x, int64 i) => (float[?,?] y)
        <int64[1] zero = {{0}}, int64[1] one = {{1}}, int64 two = {{2}},
         int64[2] size = {{2, 2}}> {{
            twice = Mul(i, two)
            start = Unsqueeze(twice, zero)
            starts = Concat<axis=0>(one, start)
            ends = {end}
            y = Slice(x, starts, ends)
        }}""")
    onnx.save(model, folder / "model.onnx")
    return model, folder / "model.onnx"


def test_onnx(strop, tmp_path):
    model, path = onnx_slice(tmp_path, "Add(size, starts)")
    inside, outside = [np.array(i) for i in [1, 3, -2]], [np.array(i) for i in [4, -1, -5]]
    check_positions(strop, path, lambda inputs: onnxruntime_outputs(model, inputs), inside, outside)


def test_a_size_that_depends_on_the_position_is_refused(strop, tmp_path):
    _, path = onnx_slice(tmp_path, "Mul(size, starts)")
    assert "start plus a constant" in strop.error("run", path)


@pytest.mark.parametrize("decomposed", [False, pytest.param(True, marks=pytest.mark.full)])
def test_pytorch(strop, tmp_path, decomposed):
    def forward(_, x, i):
        return x.narrow(1, i.item(), 3), x[:, i : i + 2] + 1, x[:, i.item()]

    model = Function(forward)
    path = export(model, [torch.tensor(X), torch.tensor(2)], tmp_path / "model.pt2", decomposed)

    def reference(inputs):
        return [y.numpy() for y in model(*map(torch.tensor, inputs))]

    inside, outside = [np.array(i) for i in [1, 5, -3]], [np.array(i) for i in [6, -2, -9]]
    check_positions(strop, path, reference, inside, outside)
