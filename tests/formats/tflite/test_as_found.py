"""TFLite as converters leave it: other number formats, open shapes, and what strop must refuse."""

import numpy as np
import pytest
from testing.closeness import assert_agree, decibels
from testing.litert import LiteRt
from testing.tflite_builder import Micro, Model, options, random_array, schema, write_model

RNG = np.random.default_rng(0)
CONV = options("Conv2D", strideH=1, strideW=1, padding=1)


def test_uint8_throughout(strop, tmp_path):
    model = Model()
    image = model.input((1, 6, 6, 3), np.uint8, 1 / 128, 127)
    weights = model.constant(random_array(RNG, (4, 3, 3, 3), np.uint8), 1 / 64, 140)
    bias = model.constant(RNG.integers(-999, 999, 4, np.int32), 1 / 8192)
    hidden = model.tensor((1, 4, 4, 4), np.uint8, 0.09, 120)
    model.add("CONV_2D", [image, weights, bias], hidden, CONV)
    model.add(
        "ADD", [hidden, hidden], model.output(hidden.shape, np.uint8, 0.2, 99), options("Add")
    )
    model.add("CAST", [image], model.output(image.shape, np.float32))
    path = model.save(tmp_path / "model.tflite")

    inputs = [random_array(RNG, image.shape, np.uint8)]
    ours = strop.infer(path, inputs, "--prefer", "reference", "--force")
    assert_agree(ours, LiteRt(path, reference=True)(inputs))
    assert "its weights have a zero point" in strop.error("convert", path, "-o", tmp_path / "out")


def test_int16_with_a_zero_point_is_not_converted(strop, tmp_path):
    model = Model()
    x = model.input((1, 4), np.int16, 1 / 1024, 600)
    model.add("ADD", [x, x], model.output(x.shape, np.int16, 1 / 512, -300), options("Add"))
    path = model.save(tmp_path / "model.tflite")
    assert "int16 values have a zero point" in strop.error("convert", path, "-o", tmp_path / "out")


def test_dynamic_range_weights(strop, tmp_path):
    stored = random_array(RNG, (8, 1, 1, 16), np.int8)
    scales = RNG.uniform(0.01, 0.02, 8).astype(np.float32)
    model = Model()
    image = model.input((1, 3, 3, 16), np.float32)
    operands = [image, model.constant(stored, scales), model.constant(np.zeros(8, np.float32))]
    model.add("CONV_2D", operands, model.output((1, 3, 3, 8), np.float32), CONV)
    path = model.save(tmp_path / "model.tflite")

    x = random_array(RNG, image.shape, np.float32)
    ours = strop.infer(path, [x])
    assert_agree(ours, [x @ stored[:, 0, 0].T * scales])
    assert decibels(ours[0], LiteRt(path)([x])[0]) > 35  # LiteRT rounds the input to 8 bits.


def sparse_axis(size=0, segments=None, positions=None):
    axis = schema.DimensionMetadataT()
    axis.denseSize = size
    if segments is not None:
        axis.format = schema.DimensionType.SPARSE_CSR
        axis.arraySegmentsType, axis.arraySegments = 1, schema.Int32VectorT()
        axis.arrayIndicesType, axis.arrayIndices = 3, schema.Uint8VectorT()
        axis.arraySegments.values, axis.arrayIndices.values = segments, positions
    return axis


def sparse_model():
    """A model with sparse weights, and their compressed axis."""
    model = Model()
    stored = model.constant(random_array(RNG, 12, np.float16))
    sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder, sparsity.blockMap = [0, 1, 2, 3], [0, 1]
    blocks = sparse_axis(segments=[0, 2, 3], positions=[0, 2, 1])
    sparsity.dimMetadata = [sparse_axis(2), blocks, sparse_axis(2), sparse_axis(2)]
    model.stored(stored).shape, model.stored(stored).sparsity = [4, 6], sparsity
    dense = model.add("DENSIFY", [stored], model.tensor((4, 6), np.float16))
    weights = model.add("DEQUANTIZE", [dense], model.tensor((4, 6), np.float32))
    model.add("ADD", [model.input((4, 6), np.float32), weights], model.output((4, 6), np.float32))
    return model, blocks


def test_sparse_float16_weights_in_blocks(strop, tmp_path):
    model, blocks = sparse_model()
    path = model.save(tmp_path / "model.tflite")

    inputs = [random_array(RNG, (4, 6), np.float32)]
    assert_agree(strop.infer(path, inputs), LiteRt(path, reference=True)(inputs))
    blocks.arrayIndices.values = [0, 3, 1]
    assert "sparse tensor is damaged" in strop.error("run", model.save(path))


@pytest.fixture
def flatten(tmp_path):
    """Keras's Flatten for an open batch size: the shape is computed in the graph."""
    model = Model()
    x = model.input((1, 3, 2), np.float32)
    model.stored(x).shapeSignature = [-1, 3, 2]
    shape = model.add("SHAPE", [x], model.tensor((3,), np.int32), options("Shape", outType=2))
    bounds = [model.integers([bound]) for bound in (0, 1, 1)]
    first = options("StridedSlice", shrinkAxisMask=1)
    batch = model.add("STRIDED_SLICE", [shape, *bounds], model.tensor((), np.int32), first)
    sizes = model.add("PACK", [batch, model.integers(6)], model.tensor((2,), np.int32))
    model.add("RESHAPE", [x, sizes], model.output((1, 6), np.float32))
    return model.save(tmp_path / "flatten.tflite")


def test_shapes_computed_in_the_graph_follow_the_pinned_input(strop, flatten):
    assert strop.json("inspect", flatten)["outputs"][0]["shape"] == [1, 6]
    x = random_array(RNG, (4, 3, 2), np.float32)
    assert_agree(strop.infer(flatten, [x], "--shape", "tensor_0=4,3,2"), [x.reshape(4, 6)])


def test_pins_that_do_not_fit(strop, flatten):
    assert "takes [any,3,2]" in strop.error("inspect", flatten, "--shape", "tensor_0=4,3,5")
    assert "The model has 'tensor_0'" in strop.error("inspect", flatten, "--shape", "x=4,3,2")


def test_a_shape_from_an_input_needs_const(strop, tmp_path):
    model = Model()
    x = model.input((2, 3), np.float32)
    model.add("TRANSPOSE", [x, model.input((2,), np.int32)], model.output((3, 2), np.float32))
    path = model.save(tmp_path / "model.tflite")
    assert "--const" in strop.error("run", path)

    np.save(tmp_path / "order.npy", [1, 0])
    x = random_array(RNG, (2, 3), np.float32)
    assert_agree(strop.infer(path, [x], "--const", f"tensor_1={tmp_path}/order.npy"), [x.T])


def test_everything_unsupported_is_listed_at_once(strop, tmp_path):
    model = Model()
    x = model.input((2, 4), np.float32)
    numbers = model.add("CAST", [x], model.tensor((2, 4), np.complex64))
    power = model.add("COMPLEX_ABS", [numbers], model.tensor((2, 4), np.float32))
    with_tanh = options("Add", fusedActivationFunction=4)
    model.add("ADD", [power, power], model.output((2, 4), np.float32), with_tanh)
    path = model.save(tmp_path / "model.tflite")

    listed = strop.json("inspect", path, status=2)["unsupported"]
    assert [entry["operator"] for entry in listed] == ["CAST", "COMPLEX_ABS", "ADD"]
    assert listed[2]["name"] == "add_3"
    assert "TANH" in listed[2]["reason"]


def test_a_declared_shape_that_the_inputs_do_not_give(strop, tmp_path):
    model = Model()
    model.add("RELU", [model.input((2, 4), np.float32)], model.output((2, 5), np.float32))
    assert "but the file says [2,5]" in strop.error("run", model.save(tmp_path / "model.tflite"))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (b"hello, world", "not a model in a format"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<!DOCTYPE html>", "web page"),
        (b"\x1c\0\0\0TFL3\0\0", "cut short or damaged"),
    ],
)
def test_files_that_are_no_model(strop, tmp_path, contents, message):
    (tmp_path / "model.tflite").write_bytes(contents)
    error = strop.error("inspect", tmp_path / "model.tflite")
    assert "model.tflite" in error
    assert message in error


@pytest.mark.parametrize("target", ["host", pytest.param("cortex-m4", marks=pytest.mark.full)])
def test_a_published_lstm_that_computes_its_states_shape(strop, shared, tmp_path, target):
    """TFLite Micro runs it only with that shape written in. LiteRT rounds otherwise, and drifts."""
    path = shared / "models/more/lstm_unrolled.tflite"
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    graph = model.subgraphs[0]
    del graph.operators[2:5]
    fill = graph.operators[2]
    graph.tensors[fill.inputs[0]].buffer = len(model.buffers)
    model.buffers.append(schema.BufferT())
    model.buffers[-1].data = np.int32(graph.tensors[fill.outputs[0]].shape).view(np.uint8)
    inputs = [np.float32(RNG.normal(0, 8, (1, 490)))]
    expected = Micro(write_model(model, tmp_path / "fixed.tflite"))(inputs)
    assert_agree(strop.infer(path, inputs, "--target", target), expected, tolerance=0)
