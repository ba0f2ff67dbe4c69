"""Whole ONNX files: external data, older opsets, quantized models, and what must be refused."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from onnx import numpy_helper
from onnxruntime import quantization
from testing.closeness import assert_agree


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def model_of(text, opset=17, **initializers):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> model {text}')
    for name, array in initializers.items():
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def saved(model, folder, **options):
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / "model.onnx", **options)
    return folder / "model.onnx"


def run_onnxruntime(path, x):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, {"x": x})


def check_against_onnxruntime(strop, path, x, *flags):
    for output, expected in zip(
        strop.infer(path, [x], *flags), run_onnxruntime(path, x), strict=True
    ):
        np.testing.assert_allclose(output, expected, atol=1e-5, strict=True)


def test_opset_9_spellings(strop, tmp_path):
    text = """(float[1,2,3,4] x) => (float[?,?,?,?] y, float[?,?,?,?] z) {
        a = Pad<pads=[0,0,1,0,0,0,0,2], value=1.5>(x)
        b = Slice<starts=[1], ends=[-1], axes=[3]>(a)
        c = Clip<min=-1.0, max=1.25>(b)
        d = Upsample<mode="linear">(c, scales)
        y = Softmax<axis=2>(d)
        e, f = Split<axis=3, split=[1,3]>(x)
        g = ReduceSum<axes=[2], keepdims=0>(f)
        h = Unsqueeze<axes=[0]>(g)
        z = Upsample(h, scales)
    }"""
    model = model_of(text, 9, scales=np.float32([1, 1, 2, 3]))
    check_against_onnxruntime(strop, saved(model, tmp_path), random(1, 2, 3, 4))


def test_a_long_complex_transform_and_its_inverse(strop, tmp_path):
    text = """(float[2,4500,2] x) => (float[?,?,?] y, float[?,?,?] z) {
        y = DFT(x)
        z = DFT<inverse=1>(x)
    }"""
    x = random(2, 4500, 2)
    signal = x.view(np.complex64)
    expected = [np.fft.fft(signal, axis=1), np.fft.ifft(signal, axis=1)]
    assert_agree(
        strop.infer(saved(model_of(text), tmp_path), [x]),
        [spectrum.astype(np.complex64).view(np.float32) for spectrum in expected],
        tolerance=1e-5,
    )


@pytest.mark.parametrize("length", [14, 64, 75, 2 * 1031])
def test_the_inverse_of_a_one_sided_transform(strop, tmp_path, length):
    text = """(float[3,33,2] x) => (float[?,?,?] y) {
        y = DFT<inverse=1, onesided=1>(x, length, axis)
    }"""
    model = model_of(text, 20, length=np.array(length), axis=np.array(1))
    x = random(3, 33, 2)
    expected = np.fft.irfft(x.view(np.complex64), length, axis=1).astype(np.float32)
    assert_agree(strop.infer(saved(model, tmp_path), [x]), [expected], tolerance=1e-5)


def test_frames_too_many_to_transform_in_stages_take_one_matrix(strop, tmp_path):
    text = """(float[1,7938000,1] x) => (float[?,?,?,?] y) { y = STFT(x, hop, "", length) }"""
    model = model_of(text, hop=np.array(441), length=np.array(4097))
    report = strop.json("inspect", saved(model, tmp_path))
    assert report["outputs"][0]["shape"] == [1, 17991, 2049, 2]


def test_recurrent_layers_in_both_directions(strop, tmp_path):
    text = """(float[5,2,3] x) => (float[?,?,?,?] y, float[?,?,?] c, float[?,?,?,?] z) {
        y, h, c = LSTM<hidden_size=4, direction="bidirectional">(x, w, r, b, "", s, s, p)
        z = GRU<hidden_size=4, direction="reverse">(x, gw, gr, gb)
    }"""
    lstm = {"w": random(2, 16, 3), "r": random(2, 16, 4), "b": random(2, 32), "p": random(2, 12)}
    gru = {"gw": random(1, 12, 3), "gr": random(1, 12, 4), "gb": random(1, 24)}
    model = model_of(text, s=random(2, 2, 4), **lstm, **gru)
    check_against_onnxruntime(strop, saved(model, tmp_path), random(5, 2, 3))


@pytest.mark.parametrize("length", [2, 5])
def test_branch_on_a_shape_folds_away(strop, tmp_path, length):
    text = """(float[n] x) => (float[n] y) {
        size = Size(x)
        is_long = Greater(size, three)
        y = If(is_long) <then_branch = a () => (float[n] t) { t = Neg(x) },
                         else_branch = b () => (float[n] e) { e = Exp(x) }>
    }"""
    path = saved(model_of(text, three=np.array(3)), tmp_path)
    check_against_onnxruntime(strop, path, random(length), f"--shape=x={length}")
    assert "--shape x=N" in strop.error("inspect", path)


class Samples(quantization.CalibrationDataReader):
    def __init__(self, samples):
        self.feeds = ({"x": sample} for sample in samples)

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.parametrize(
    ("form", "activations"), [("QDQ", "QInt8"), ("QDQ", "QUInt8"), ("QOperator", "QUInt8")]
)
def test_quantized_model_runs_in_int8(strop, tmp_path, form, activations):
    text = """(float[1,3,8,8] x) => (float[1,5] y) {
        a = Conv<pads=[1,1,1,1]>(x, w, b)
        r = Relu(a)
        p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r)
        f = Flatten(p)
        y = MatMul(f, m)
    }"""
    model = model_of(text, w=random(4, 3, 3, 3), b=random(4), m=random(64, 5))
    samples, path = random(8, 1, 3, 8, 8), tmp_path / "int8.onnx"
    quantization.quantize_static(
        saved(model, tmp_path),
        path,
        Samples(samples),
        quantization.QuantFormat[form],
        per_channel=True,
        activation_type=quantization.QuantType[activations],
    )
    [step] = [t for t in onnx.load(path).graph.initializer if t.name == "y_scale"]
    difference = strop.infer(path, samples[:1])[0] - run_onnxruntime(path, samples[0])[0]
    assert np.abs(difference).max() <= 1.01 * numpy_helper.to_array(step)

    lines = strop("inspect", path, "--graph").stdout.splitlines()
    products = [line for line in lines if "Conv(" in line or "Connected(" in line]
    assert len(products) == 2
    assert all("-> int8" in line for line in products)


@pytest.fixture
def external(tmp_path):
    text = "(float[1,4] x) => (float[1,3] y) { y = Gemm(x, w, b) }"
    model = model_of(text, w=random(4, 3), b=random(3))
    options = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    return saved(model, tmp_path / "model", **options)


def test_external_data_beside_the_model(strop, external, tmp_path):
    check_against_onnxruntime(strop, external, random(1, 4))

    links = tmp_path / "links"
    links.mkdir()
    for file in external.parent.iterdir():
        (links / file.name).symlink_to(file)
    strop("inspect", links / external.name)

    (external.parent / "weights").write_bytes(bytes(20))
    assert "past the end of 'weights'" in strop.error("inspect", external)
    (external.parent / "weights").unlink()
    assert "'weights' is missing" in strop.error("inspect", external)


@pytest.mark.parametrize("location", ["../weights", "{outside}", "link", "folder/weights"])
def test_external_data_elsewhere_is_refused(strop, external, tmp_path, location):
    outside = (external.parent / "weights").rename(tmp_path / "weights")
    (external.parent / "link").symlink_to(outside)
    (external.parent / "folder").symlink_to(tmp_path)
    model = onnx.load(external, load_external_data=False)
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = location.format(outside=outside)
    external.write_bytes(model.SerializeToString())
    assert "outside the model's folder" in strop.error("inspect", external)


def test_everything_unsupported_is_listed_at_once(strop, tmp_path):
    text = """(float[1,2,4,4] x, string[1] words, bool flag) => (float[?] y) {
        a = com.example.Mystery(x)
        b = Relu<leak=0.5>(a)
        c = DepthToSpace<blocksize=1, mode="XYZ">(b)
        found = NonZero(x)
        half = Cast<to=16>(c)
        y = If(flag) <then_branch = p () => (float[?] t) { t = Flatten(x) },
                      else_branch = q () => (float[?] e) { e = Exp(x) }>
        looped = Loop("", flag, x) <body = r (int64 i, bool go, float h) => (bool go, float h) {}>
    }"""
    message = strop.error("run", saved(model_of(text), tmp_path))
    parts = ["com.example.Mystery", "'leak'", "mode='XYZ'", "'found'", "depends on data", "string"]
    for part in [*parts, "bfloat16", "condition", "'looped'", "steps"]:
        assert part in message


def test_malformed_models_name_the_place(strop, tmp_path):
    path = saved(model_of("(float[2] x) => (float[2] y) { y = Add(x, w) }", w=random(3)), tmp_path)
    assert "Add 'y': the shapes [2] and [3] do not broadcast" in strop.error("inspect", path)
    path.write_bytes(path.read_bytes()[:-12])
    assert "damaged or cut short" in strop.error("inspect", path)


@pytest.mark.parametrize(
    "coordinates",
    ["asymmetric", "half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "align_corners"],
)
@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
def test_nearest_neighbours_are_onnxruntime_s(strop, tmp_path, coordinates, rounding):
    """Some of these sizes put a position within a float32 step of a tie."""
    sizes = {f"s{size}": np.array([size, 121 - size]) for size in range(1, 121)}
    attributes = f'coordinate_transformation_mode="{coordinates}", nearest_mode="{rounding}"'
    lines = [f'r{name} = Resize<{attributes}>(x, "", "", {name})' for name in sizes]
    lines += [f"f{name} = Flatten<axis=0>(r{name})" for name in sizes]
    lines += [f"y = Concat<axis=1>({', '.join('f' + name for name in sizes)})"]
    text = "(float[42,26] x) => (float[?,?] y) {" + "\n".join(lines) + "}"
    check_against_onnxruntime(strop, saved(model_of(text, 19, **sizes), tmp_path), random(42, 26))


def record(field, payload):
    """One length-delimited field, of fewer than 128 bytes."""
    assert len(payload) < 128
    return bytes([field << 3 | 2, len(payload)]) + payload


@pytest.mark.parametrize("padding", range(4))
def test_weights_at_any_offset_in_a_graph_that_comes_in_pieces(strop, tmp_path, padding):
    """Protobuf merges the records of a message, and keeps the last of a scalar field."""
    model = model_of("(float[4] x) => (float[4] y) { a = Mul(x, v) y = Add(a, w) }", v=random(4))
    model.doc_string = "." * padding
    weights = numpy_helper.from_array(np.zeros(4, np.float32), "w").SerializeToString()
    weights += record(onnx.TensorProto.RAW_DATA_FIELD_NUMBER, random(1, 4).tobytes())
    piece = record(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, weights)
    whole = model.SerializeToString() + record(onnx.ModelProto.GRAPH_FIELD_NUMBER, piece)
    path = tmp_path / "model.onnx"
    path.write_bytes(whole)
    check_against_onnxruntime(strop, path, random(4))

    path.write_bytes(whole[: -1 - padding])
    assert "damaged or cut short" in strop.error("run", path)
