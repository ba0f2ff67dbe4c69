"""TopK and NonMaxSuppression, against onnxruntime."""

import numpy as np
import onnx
import onnx.parser
import pytest
from testing.closeness import assert_agree
from testing.command import seeds
from testing.litert import LiteRt
from testing.onnx_cases import onnxruntime_outputs

TARGETS = ["host", "cortex-m4"]


def saved(text, folder):
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21]>' + text)
    onnx.save(model, folder / "model.onnx")
    return model, folder / "model.onnx"


@pytest.mark.parametrize("seed", seeds(3, 36))
def test_top_k(strop, tmp_path, seed):
    rng = np.random.default_rng(seed)
    name, dtype = [("float", "f4"), ("int64", "i8"), ("int32", "i4")][seed % 3]
    shape, axis = rng.integers(1, 12, 3), int(rng.integers(-3, 3))
    model, path = saved(
        f"""top ({name}{shape.tolist()} x) => ({name}[?,?,?] values, int64[?,?,?] positions)
        <int64[1] k = {{{rng.integers(shape[axis]) + 1}}}> {{
            values, positions = TopK<axis={axis}, largest={rng.integers(2)}>(x, k)
        }}""",
        tmp_path,
    )
    inputs = [rng.integers(-4, 4, shape).astype(dtype)]
    expected = onnxruntime_outputs(model, inputs)
    for target in TARGETS:
        assert_agree(strop.infer(path, inputs, "--target", target), expected)
    strop("convert", path, "-o", tmp_path / "model.tflite")
    assert_agree(LiteRt(tmp_path / "model.tflite")(inputs), expected)


def suppressing(folder, outputs, body="", sizes=(1, 1, 40), most=9, limits=(0.25, 0.5), centers=0):
    batches, classes, boxes = sizes
    return saved(
        f"""detect (float[{batches},{boxes},4] boxes, float[{batches},{classes},{boxes}] scores)
        => ({outputs})
        <int64[1] most = {{{most}}}, float[1] overlap = {{{limits[0]}}},
         float[1] least = {{{limits[1]}}}, int64 last = {{2}}, int64[1] zero = {{0}},
         int64[1] three = {{3}}, int64[1] back = {{-1}}, float half = {{0.5}}> {{
            rows = NonMaxSuppression<center_point_box={centers}>(
                boxes, scores, most, overlap, least)
            {body}
        }}""",
        folder,
    )


def boxes_and_scores(rng, sizes=(1, 1, 40), smallest=0):
    """On a grid, boxes overlap by exactly the threshold, and a score is the threshold itself."""
    batches, _, boxes = sizes
    first, extent = (rng.integers(low, 4, (batches, boxes, 2)) for low in (1, smallest))
    scores = rng.permuted(np.broadcast_to(np.arange(boxes) / 32, sizes), axis=-1)
    return [np.concatenate([first, first + extent], -1).astype("f4"), scores.astype("f4")]


@pytest.mark.parametrize("seed", seeds(3, 40))
def test_suppression_gives_as_many_rows_as_onnxruntime(strop, tmp_path, seed):
    rng = np.random.default_rng(seed)
    sizes = (int(rng.integers(1, 3)), int(rng.integers(1, 4)), int(rng.integers(1, 60)))
    limits = rng.choice([0, 0.25, 0.5]), rng.choice([-1, 0, 0.5])
    most = rng.choice([1, 5, 2**63 - 1])
    model, path = suppressing(tmp_path, "int64[?,3] rows", "", sizes, most, limits, seed % 2)
    inputs = boxes_and_scores(rng, sizes, smallest=-2)
    for target in TARGETS:
        assert_agree(
            strop.infer(path, inputs, "--target", target), onnxruntime_outputs(model, inputs)
        )

    inputs = boxes_and_scores(rng, sizes, smallest=1)
    strop("convert", path, "-o", tmp_path / "model.tflite")
    rows, [count] = LiteRt(tmp_path / "model.tflite")(inputs)
    assert_agree([rows[:count]], onnxruntime_outputs(model, inputs))
    assert not rows[count:].any()


PICKING = """
    kept = Gather<axis=1>(rows, last)
    all = Squeeze(boxes, zero)
    picked = Gather(all, kept)
"""


@pytest.mark.parametrize("least", [0.5, 1.15, 9])
def test_rows_are_followed_to_the_outputs(strop, tmp_path, least):
    body = PICKING + "halved = Mul(picked, half)  first = Slice(kept, zero, three)"
    model, path = suppressing(
        tmp_path, "float[?,4] halved, int64[?] first", body, limits=(0.25, least)
    )
    inputs = boxes_and_scores(np.random.default_rng(0))
    expected = onnxruntime_outputs(model, inputs)
    for actual, wanted in zip(strop.infer(path, inputs), expected, strict=True):
        np.testing.assert_array_equal(actual, wanted, strict=True)

    # A device has fixed shapes, and a count for each.
    flags = ["--frames", "--target", "cortex-m4"]
    halved, first, halved_count, first_count = strop.infer(path, [x[None] for x in inputs], *flags)
    assert (halved.shape, first.shape) == ((1, 9, 4), (1, 3))
    assert [halved_count.item(), first_count.item()] == [len(array) for array in expected]
    np.testing.assert_array_equal(
        halved[0], np.pad(expected[0], [(0, 9 - len(expected[0])), (0, 0)])
    )


@pytest.mark.parametrize(
    "last_node",
    [
        "y = ReduceMax(picked, zero)",
        "size = Shape(picked)  y = Cast<to=1>(size)",
        "y = Slice(picked, zero, back)",
        "y = Concat<axis=0>(picked, all)",
        "y = Softmax<axis=0>(picked)",
        "y = Transpose(picked)",
    ],
)
def test_work_across_the_rows_is_refused(strop, tmp_path, last_node):
    _, path = suppressing(tmp_path, "float[] y", PICKING + last_node)
    message = strop.error("run", path)
    assert "1 unsupported operator" in message and "does not work row by row" in message
    strop("run", path, "--outputs", message.split("--outputs ")[1].split()[0])


def test_expect_takes_the_outputs_of_onnxruntime(strop, tmp_path):
    model, path = suppressing(tmp_path, "float[?,4] picked", PICKING, limits=(0.25, 1.15))
    inputs = boxes_and_scores(np.random.default_rng(0))
    for name, array in zip("bse", inputs + list(onnxruntime_outputs(model, inputs)), strict=True):
        np.save(tmp_path / f"{name}.npy", array)
    command = ["run", path, "--input", "b.npy", "--input", "s.npy", "--expect", "e.npy"]
    assert "matches e.npy" in strop(*command, cwd=tmp_path).stdout
    assert "has 1 output" in strop.error(*command, "--expect", "e.npy", cwd=tmp_path)


def test_eval_takes_neither_boxes_nor_the_best_scores_for_classes(strop, tmp_path):
    for name, array in zip("bs", boxes_and_scores(np.random.default_rng(0)), strict=True):
        np.save(tmp_path / f"{name}.npy", np.stack([array, array]))
    _, path = suppressing(tmp_path, "float[?,4] picked", PICKING)
    report = strop.json("eval", path, "--input", "b.npy", "--input", "s.npy", cwd=tmp_path)
    assert report["agreement"] is None

    _, path = saved(
        """top (float[1,40] x) => (float[1,3] best, int64[1,3] classes) <int64[1] k = {3}> {
            best, classes = TopK(x, k)
        }""",
        tmp_path,
    )
    assert "Classes of classes" in strop("eval", path, "--input", tmp_path / "s.npy").stdout
