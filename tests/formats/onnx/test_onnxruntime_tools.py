"""What onnxruntime's own quantizer, optimizer and float16 converter write."""

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.transformers.float16 import convert_float_to_float16
from testing.closeness import assert_agree, decibels
from testing.command import SEED
from testing.everywhere import check_everywhere
from testing.onnx_cases import onnxruntime_outputs
from testing.printed_graph import nodes_after_passes

SHAPE = (2, 4, 8, 8)
WEIGHTS = {
    "w": (4, 4, 3, 3),
    "b": (4,),
    "depthwise": (4, 1, 3, 3),
    "volume": (3, 2, 2, 3, 3),
    "matrix": (256, 6),
    "rows": (6, 256),
    "bias": (6,),
    "square": (8, 8),
    "line": (8,),
    "channels": (4, 1, 1),
    "gates": (2, 12, 64),
    "recurrent": (2, 12, 3),
}
CONSTANTS = {
    "cube": np.array([2, 2, 2, 8, 8]),
    "steps": np.array([2, 4, 64]),
    "pads": np.array([0, 0, 1, 1, 0, 0, 1, 1]),
    "twice": np.float32([1, 1, 2, 2]),
    "order": np.array([3, 0, 1]),
    "mask": np.arange(8) % 3 == 0,
    "zero": np.float32(0),
    "top": np.float32(1.5),
}

# Each goes on from `c`, the result of a convolution.
LAYERS = {
    "conv": "y = Conv<group=4, strides=[2,2]>(c, depthwise, b)",
    "conv3d": "r = Reshape(c, cube) y = Conv<pads=[1,1,1,0,1,1]>(r, volume)",
    "gemm": "f = Flatten(c) y = Gemm<transB=1>(f, rows, bias)",
    "scaled gemm": "f = Flatten(c) y = Gemm<alpha=0.5, beta=-2.0>(f, matrix, bias)",
    "matmul": "y = MatMul(c, square)",
    "add": "y = Add(c, x)",
    "mul": "y = Mul(c, channels)",
    "concat": "y = Concat<axis=1>(c, x)",
    "average": "y = AveragePool<kernel_shape=[2,2], strides=[2,2]>(c)",
    "padded average": "y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(c)",
    "ceiled average": "y = AveragePool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(c)",
    "counted average": """y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], strides=[2,2],
                                          count_include_pad=1>(c)""",
    "global average": "y = GlobalAveragePool(c)",
    "sigmoid": "y = Sigmoid(c)",
    "leaky relu": "y = LeakyRelu<alpha=0.1>(c)",
    "clip": "y = Clip(c, zero, top)",
    "softmax": "y = Softmax(c)",
    "where": "y = Where(mask, c, x)",
    "resize": 'y = Resize<mode="linear">(c, , twice)',
    "moves": """m = MaxPool<kernel_shape=[2,2], strides=[2,2]>(c) p = Pad(m, pads)
                r = Resize(p, , twice) t = Transpose<perm=[0,1,3,2]>(r)
                u, v = Split<axis=2>(t) g = Gather<axis=3>(v, order) y = Conv(g, w)""",
}
TYPES = [QuantType.QInt8, QuantType.QUInt8]
SETTINGS = [(TYPES[0], TYPES[0]), (TYPES[1], TYPES[0]), (TYPES[1], TYPES[1])]


def float_model(body):
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 17]>
        g (float{list(SHAPE)} x) => (float[] y) {{ c = Conv<pads=[1,1,1,1]>(x, w, b) {body} }}""")
    rng = np.random.default_rng(SEED)
    arrays = {name: rng.standard_normal(shape, np.float32) / 4 for name, shape in WEIGHTS.items()}
    used = {name for node in model.graph.node for name in node.input}
    for name, array in (arrays | CONSTANTS).items():
        if name in used:
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    for node in model.graph.node:
        node.name = f"{node.op_type}_{node.output[0]}"
    return onnx.shape_inference.infer_shapes(model)


def sample():
    return np.random.default_rng(SEED + 1).standard_normal(SHAPE, np.float32)


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.rest = iter([{"x": sample()}])

    def get_next(self):
        return next(self.rest, None)


def quantized(folder, body, types, per_channel, form=QuantFormat.QOperator):
    path = folder / "model.onnx"
    quantization.quantize_static(
        float_model(body),
        path,
        Samples(),
        form,
        per_channel=per_channel,
        # Without VNNI, onnxruntime's products of uint8 and 8-bit int8 weights saturate.
        reduce_range=types[0] != types[1],
        activation_type=types[0],
        weight_type=types[1],
        extra_options={"ForceQuantizeNoInputCheck": "Where" in body},  # Else it stays in float.
    )
    return onnx.load(path), path


def in_steps(model, difference):
    [last] = [node for node in model.graph.node if node.output[0] == "y"]
    [scale] = [tensor for tensor in model.graph.initializer if tensor.name == last.input[1]]
    return np.round(np.abs(difference) / numpy_helper.to_array(scale))


def steps_apart(strop, model, folder):
    """How far each element of strop's output lies from onnxruntime's.

    onnxruntime is given strop's result of the first convolution, so that differences do not add up.
    """
    first = next(node for node in model.graph.node if node.op_type == "QLinearConv")
    model.graph.output.add(name=first.output[0])
    onnx.save(model, folder / "tapped.onnx")
    actual, convolved = strop.infer(folder / "tapped.onnx", [sample()])
    _, theirs = onnxruntime_outputs(model, [sample()])
    assert np.abs(convolved.astype(int) - theirs).max() <= 1

    model.graph.output.pop()
    model.graph.initializer.append(numpy_helper.from_array(convolved, first.output[0]))
    model.graph.node.remove(first)
    return in_steps(model, actual - onnxruntime_outputs(model, [sample()])[0])


def assert_all_int8(strop, path):
    """Between the input's `Quantize` and the output's `Dequantize`."""
    nodes = nodes_after_passes(strop, path)
    others = [node for node in nodes if "-> int8" not in node.line]
    assert [node.operator for node in others if node.operator != "Transpose"] == ["Dequantize"]


def quantizer_cases():
    """Each layer is tried in one setting, and under `make test-full` in all."""
    settings = list(itertools.product(SETTINGS, [False, True]))
    for (i, name), (j, setting) in itertools.product(enumerate(LAYERS), enumerate(settings)):
        marks = [] if (i + SEED) % len(settings) == j else [pytest.mark.full]
        yield pytest.param(name, *setting, marks=marks)


@pytest.mark.parametrize(("name", "types", "per_channel"), list(quantizer_cases()))
def test_operator_form_runs_in_int8(strop, tmp_path, name, types, per_channel):
    model, path = quantized(tmp_path, LAYERS[name], types, per_channel)
    apart = steps_apart(strop, model, tmp_path)
    assert apart.max() <= (2 if name in ("padded average", "ceiled average") else 1)
    assert name != "padded average" or apart.mean() < 0.3
    assert_all_int8(strop, path)


def test_operator_form_gives_the_same_bytes_everywhere(strop, tmp_path):
    body = """s = Sigmoid(c) a = Add(s, x) m = Where(mask, a, c)
              p = AveragePool<kernel_shape=[2,2], strides=[2,2]>(m) j = Concat<axis=1>(p, p, p, p)
              f = Flatten(j) y = Gemm(f, matrix, bias)"""
    _, path = quantized(tmp_path, body, SETTINGS[1], per_channel=True)
    [host] = strop.infer(path, [sample()])
    assert_agree(strop.infer(path, [sample()], "--target", "cortex-m4"), [host], 0)
    check_everywhere(strop, path, [sample()], [host], 0.03, ["--io", "float"])


@pytest.mark.parametrize("per_channel", [False, True])
def test_a_negative_beta_gives_a_bias_with_a_negative_scale(strop, tmp_path, per_channel):
    body = "f = Flatten(c) y = Gemm<beta=-2.0>(f, matrix, bias)"
    model, path = quantized(tmp_path, body, SETTINGS[0], per_channel, QuantFormat.QDQ)
    scales = [tensor for tensor in model.graph.initializer if tensor.name.endswith("scale")]
    assert any(numpy_helper.to_array(tensor).max() < 0 for tensor in scales)
    # onnxruntime's optimizer fuses the Gemm without looking at the bias's scale, so it stays off.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    [expected] = onnxruntime.InferenceSession(path, options).run(None, {"x": sample()})
    assert in_steps(model, strop.infer(path, [sample()])[0] - expected).max() <= 1
    assert_all_int8(strop, path)


def test_negative_scales_of_activations_and_weights(strop, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 17]>
        g (float[2,4,8,8] x) => (int8[2,4,8,8] q, float[2,4,8,8] y)
        <float scale = {-0.02}, int8 zero = {5}, int8[2] k = {-128, 7}, float[2] s = {-0.5, 0.25}> {
            q = QuantizeLinear(x, scale, zero)
            d = DequantizeLinear(q, scale, zero)
            e = DequantizeLinear<axis=0>(k, s)
            t = ReduceSum(e)
            y = Mul(d, t)
        }""")
    onnx.save(model, tmp_path / "model.onnx")
    expected = onnxruntime_outputs(model, [sample()])
    assert_agree(strop.infer(tmp_path / "model.onnx", [sample()]), expected)


def optimized(model, path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return onnx.load(path)


def operators_of(model):
    return {node.op_type for node in model.graph.node}


def test_fused_operators(strop, tmp_path):
    body = """l = LeakyRelu<alpha=0.2>(c) d = Conv<pads=[1,1,1,1]>(l, w) e = Clip(d, zero, top)
              t = Transpose<perm=[0,1,3,2]>(e) m = MatMul(t, e) s = Sigmoid(m) q = Mul(m, s)
              f = Flatten(q) g = Gemm(f, matrix, bias) y = HardSigmoid<alpha=0.01>(g)"""
    model = optimized(float_model(body), tmp_path / "model.onnx")
    assert operators_of(model) >= {"FusedConv", "FusedGemm", "FusedMatMul", "QuickGelu"}
    expected = onnxruntime_outputs(model, [sample()])
    assert_agree(strop.infer(tmp_path / "model.onnx", [sample()]), expected)


@pytest.mark.parametrize(
    "body",
    [
        "y = com.microsoft.Gelu(x)",
        "y = com.microsoft.BiasGelu(x, bias)",
        "y = com.microsoft.FastGelu(x)",
        "y = com.microsoft.FastGelu(x, bias)",
        "s = Sin(x) y = com.microsoft.SkipLayerNormalization(x, s, gain, shift, bias)",
        """s = Sin(x)
           n, mean, spread, sum = com.microsoft.SkipLayerNormalization<epsilon=0.1>(x, s, gain)
           y = Sum(n, mean, spread, sum)""",
        """q, scale, zero = DynamicQuantizeLinear(x)
           y = com.microsoft.MatMulIntegerToFloat(q, stored, scale, gain, zero, zeros, bias)""",
    ],
)
def test_fusions_for_transformers(strop, tmp_path, body):
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
        g (float[2,4,8] x) => (float[] y) {{ {body} }}""")
    rng = np.random.default_rng(SEED)
    arrays = {name: rng.standard_normal(8, np.float32) for name in ("gain", "shift", "bias")}
    arrays["stored"] = rng.integers(0, 256, (8, 8), np.uint8)
    arrays["zeros"] = rng.integers(0, 256, 8, np.uint8)
    for name, array in arrays.items():
        if name in body:
            model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.save(model, tmp_path / "model.onnx")
    x = sample()[:, :, 0]
    assert_agree(strop.infer(tmp_path / "model.onnx", [x]), onnxruntime_outputs(model, [x]))


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("body", "operator"),
    [
        ("m = MatMul(c, square) y = Add(m, line)", "DynamicQuantizeMatMul"),
        ("m = MatMul(c, square) n = MatMul(c, square) y = Mul(m, n)", "ConvInteger"),
        (
            """s = Reshape(c, steps)
               y = LSTM<hidden_size=3, direction="bidirectional">(s, gates, recurrent)""",
            "DynamicQuantizeLSTM",
        ),
    ],
)
def test_dynamic_quantization(strop, tmp_path, body, operator, per_channel):
    path = tmp_path / "model.onnx"
    quantization.quantize_dynamic(
        float_model(body), path, per_channel=per_channel, weight_type=QuantType.QUInt8
    )
    model = optimized(onnx.load(path), path)
    assert operator in operators_of(model)
    [actual], [expected] = strop.infer(path, [sample()]), onnxruntime_outputs(model, [sample()])
    assert decibels(actual, expected) > (30 if "LSTM" in operator else 60)


@pytest.mark.parametrize("keep_io_types", [False, True])
def test_float16_is_computed_in_float32(strop, tmp_path, keep_io_types):
    body = """r = Resize(c, , twice) p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r)
              f = Flatten(p) y = Gemm(f, matrix, bias)"""
    model = convert_float_to_float16(float_model(body), keep_io_types=keep_io_types)
    path = tmp_path / "model.onnx"
    onnx.save(model, path)
    x = sample().astype(np.float32 if keep_io_types else np.float16)
    [expected] = onnxruntime_outputs(model, [x])
    check_everywhere(strop, path, [x], [expected.astype(np.float32)], tolerance=2e-3)
    assert strop("inspect", path).stderr.count("computes it in float32") == 1


def test_float16_is_verified_and_calibrated_through_its_casts(strop, tmp_path):
    body = "r = Relu(c) h = Cast<to=10>(r) f = Cast<to=1>(h) y = Conv(f, w)"
    model = float_model(body)
    onnx.save(model, tmp_path / "model.onnx")
    strop("bench", tmp_path / "model.onnx", "--target", "cortex-m4")
    np.save(tmp_path / "samples.npy", sample()[None])
    flags = ["--calibrate", tmp_path / "samples.npy"]
    [actual] = strop.infer(tmp_path / "model.onnx", [sample()], *flags)
    assert decibels(actual, onnxruntime_outputs(model, [sample()])[0]) > 30
