"""TFLite Micro's operators for sound, against TFLite Micro over many calls."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from formats.tflite.sound_models import KINDS, calls_for, model_of, svdf
from graphs.runtimes import each_call
from testing.command import CORES, seeds
from testing.litert import LiteRt
from testing.tflite_builder import Micro, Model, options, schema, write_model

CALLS = 16


def assert_same_outputs(ours, theirs):
    """A bool output says in which calls the one before it is valid."""
    assert len(ours) == len(theirs)
    for index, (our, their) in enumerate(zip(ours, theirs, strict=True)):
        is_flagged = index + 1 < len(theirs) and theirs[index + 1].dtype == np.bool_
        valid = theirs[index + 1] if is_flagged else ...
        assert our.shape == their.shape and their[valid].size > 0
        if their.dtype == np.float32:
            np.testing.assert_allclose(our, their, rtol=0, atol=1e-5 * np.abs(their).max())
        else:
            np.testing.assert_array_equal(our[valid], their[valid], f"output {index}")


def check_everywhere(strop, folder, path, calls, targets):
    expected = each_call(Micro(path), calls)
    for target in targets:
        assert_same_outputs(strop.infer(path, calls, "--frames", "--target", target), expected)
    report = strop.json("convert", path, "-o", folder / "converted.tflite")
    assert not report["needs_litert"]
    assert_same_outputs(each_call(Micro(folder / "converted.tflite"), calls), expected)
    return expected


def check_estimates(strop, folder, path, target):
    measured = strop.json("bench", path, "--target", target)
    compiled = strop.json("compile", path, "--target", target, "--no-verify", "-o", folder / "c")
    for key in ("ram_bytes", "flash_bytes"):
        assert compiled[f"estimated_{key}"] >= measured[key]


@pytest.mark.parametrize("kind", KINDS)
def test_each_operator_on_the_host_and_converted(strop, tmp_path, kind):
    for seed in seeds(3, 40):
        print("seed", seed)
        rng = np.random.default_rng(seed)
        model = model_of([kind], rng)
        path = model.save(tmp_path / "model.tflite")
        check_everywhere(strop, tmp_path, path, calls_for(model, rng, CALLS), ["host"])


@pytest.mark.parametrize("seed", seeds(1, 2 * len(CORES)))
def test_all_operators_on_a_microcontroller(strop, tmp_path, seed):
    rng = np.random.default_rng(seed)
    model = model_of(KINDS, rng)
    path = model.save(tmp_path / "model.tflite")
    calls = calls_for(model, rng, CALLS)
    ours = strop.infer(path, calls, "--frames", "--target", CORES[seed % len(CORES)])
    assert_same_outputs(ours, each_call(Micro(path), calls))


@pytest.mark.full
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"])
def test_estimates_are_not_too_low(strop, tmp_path, kind, target):
    model = model_of([kind], np.random.default_rng([seeds(1, 1)[0], CORES.index(target)]))
    check_estimates(strop, tmp_path, model.save(tmp_path / "model.tflite"), target)


@pytest.mark.parametrize("target", ["rv32imc", pytest.param("cortex-m0", marks=pytest.mark.full)])
def test_the_estimate_holds_what_an_int32_fft_spills(strop, tmp_path, target):
    """Passes of radix 5 keep the most numbers across calls."""
    model, length = Model(), 1500
    x, fields = model.input((length,), np.int32), {"T": 2, "fft_length": length}
    y = model.add_custom("SignalRfft", [x], model.output((length + 2,), np.int32), fields)
    model.add_custom("SignalIrfft", [y], model.output((length,), np.int32), fields)
    check_estimates(strop, tmp_path, model.save(tmp_path / "model.tflite"), target)


def test_svdf_with_dynamic_range_weights(strop, tmp_path):
    rng, model = np.random.default_rng(0), Model()
    svdf(np.float32, np.int8)(model, rng)
    path = model.save(tmp_path / "model.tflite")
    # LiteRT rounds each row of the input to int8, which loses nothing of these.
    calls = [np.float32(rng.integers(-127, 128, (CALLS, *model.inputs[0].shape)) / 1024)]
    calls[0][..., 0] = 127 / 1024
    assert_same_outputs(strop.infer(path, calls, "--frames"), each_call(LiteRt(path), calls))


def with_svdf_outputs(source, path):
    """keyword_svdf's weights are scrambled, and its own output never changes."""
    model = schema.ModelT.InitFromPackedBuf(source.read_bytes())
    graph, codes = model.subgraphs[0], model.operatorCodes
    graph.outputs = list(graph.outputs)
    for operator in graph.operators:
        if codes[operator.opcodeIndex].deprecatedBuiltinCode == schema.BuiltinOperator.SVDF:
            graph.outputs += [index for index in operator.outputs if index not in graph.outputs]
    return write_model(model, path)


@pytest.mark.parametrize(
    "name",
    [
        "faults/signal_window_rfft/model.tflite",
        "faults/softmax_int8_to_int16/model.tflite",
        "faults/svdf/model.tflite",
        "models/more/audio_preprocessor.tflite",
        "models/more/keyword_svdf.tflite",
    ],
)
def test_published_models(strop, shared, tmp_path, name):
    rng, micro = np.random.default_rng(0), Micro(shared / name)
    (noise,) = map(np.stack, zip(*(micro.random_inputs(rng) for _ in range(60)), strict=True))
    loudness = rng.choice([1, 0.1, 0.002], (len(noise),) + (1,) * (noise.ndim - 1))
    calls = [(noise * loudness).astype(noise.dtype)]
    path = with_svdf_outputs(shared / name, tmp_path / "model.tflite")
    expected = check_everywhere(strop, tmp_path, path, calls, ["host", "cortex-m4"])
    assert max(len(np.unique(output)) for output in expected) > 5


def rfft_with(custom_options, samples=16, bins=18):
    model = Model()
    x = model.input((samples,), np.int16)
    model.add_custom("SignalRfft", [x], model.output((bins,), np.int16), custom_options)
    return model


def arithmetic_on_uint32():
    model = Model()
    x = model.input((4,), np.uint32)
    model.add("DIV", [x, x], model.output((4,), np.uint32), options("Div"))
    return model


def band_outside_the_spectrum():
    model = Model()
    tables = [
        model.constant(np.int16(table)) for table in ([1] * 8, [1] * 8, [0, 3], [0, 0], [2, 2])
    ]
    inputs = [model.input((4,), np.uint32), *tables]
    model.add_custom("SignalFilterBank", inputs, model.output((1,), np.uint64), {"num_channels": 1})
    return model


def strided_circular_buffer():
    model = Model()
    x, y = model.input((1, 1, 1, 4), np.int8, 0.1), model.output((1, 3, 1, 4), np.int8, 0.1)
    model.add_custom("CIRCULAR_BUFFER", [x], y, {"cycles_max": 2})
    return model


RFFT = {"T": 7, "fft_length": 16}


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (rfft_with({"T": 7}), "lacks the option 'fft_length'"),
        (rfft_with(RFFT | {"fft_length": "16"}), "'fft_length' is not a number"),
        (rfft_with(RFFT | {"fft_length": -16}), "must be a whole number from 2"),
        (rfft_with(RFFT | {"norm": 1}), "option 'norm' is not supported"),
        (rfft_with(RFFT | {"T": 2}), "is INT16, and must be INT32"),
        (rfft_with(RFFT | {"fft_length": 28}, bins=30), "no prime factor above 5"),
        (rfft_with(RFFT | {"fft_length": 1 << 17}), "from 4 to 65536"),
        (rfft_with(RFFT, samples=17), "does not fit its length 16"),
        (rfft_with(flexbuffers.Dumps([7, 16])), "options are damaged"),
        (rfft_with(flexbuffers.Dumps(RFFT)[8:]), "options are damaged"),
        (arithmetic_on_uint32(), "not supported for tensors of type UINT32"),
        (band_outside_the_spectrum(), "does not fit its 4 bins"),
        (strided_circular_buffer(), "only one call in 2"),
    ],
)
def test_refusals_give_their_reason(strop, tmp_path, model, reason):
    message = strop.error("inspect", model.save(tmp_path / "model.tflite"))
    assert reason in " ".join(message.split())


def test_convert_refuses_a_file_that_no_runtime_could_run(strop, tmp_path):
    model = rfft_with(RFFT)
    x = model.input((4,), np.float32)
    model.add("POW", [x, model.input((4,), np.float32)], model.output((4,), np.float32))
    message = strop.error("convert", model.save(tmp_path / "a.tflite"), "-o", tmp_path / "b.tflite")
    assert "only TFLite Micro has the model's Signal operators" in message
