"""TOPK_V2, non-maximum suppression and the detector's post-processing, against the runtimes."""

import numpy as np
import pytest
from testing.closeness import assert_agree
from testing.command import seeds
from testing.litert import LiteRt
from testing.tflite_builder import Micro, Model, options, random_array

TARGETS = ["host", "cortex-m4"]
DETECTOR = "TFLite_Detection_PostProcess"


def check_everywhere(strop, path, inputs, expected, runtime=LiteRt, tidy=lambda outputs: outputs):
    for target in TARGETS:
        assert_agree(strop.infer(path, inputs, "--target", target), expected)
    report = strop.json("convert", path, "-o", path.with_stem("converted"))
    assert runtime is LiteRt or not report["needs_litert"]
    assert_agree(tidy(runtime(path.with_stem("converted"))(inputs)), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint8, np.int32])
def test_top_k_puts_the_earlier_of_equal_elements_first(strop, tmp_path, dtype):
    model = Model()
    scale = (0.1, 3) if np.dtype(dtype).itemsize == 1 else ()
    x = model.input((2, 3, 50), dtype, *scale)
    results = [model.output((2, 3, 20), dtype, *scale), model.output((2, 3, 20), np.int32)]
    model.add("TOPK_V2", [x, model.integers(20)], results)
    path = model.save(tmp_path / "model.tflite")
    inputs = [np.random.default_rng(0).integers(0, 30, x.shape).astype(dtype)]
    check_everywhere(strop, path, inputs, LiteRt(path)(inputs))


def suppression(path, count, most, thresholds, gives_scores=False):
    model = Model()
    operands = [model.input((count, 4), np.float32), model.input((count,), np.float32)]
    operands += [model.integers(most), *(model.constant(np.array(x, "f4")) for x in thresholds)]
    results = [model.output((most,), dtype) for dtype in ["i4", "f4"][: 1 + gives_scores]]
    results.append(model.output((), np.int32))
    model.add(f"NON_MAX_SUPPRESSION_V{4 + gives_scores}", operands, results)
    return model.save(path)


@pytest.mark.parametrize("seed", seeds(3, 40))
def test_suppression(strop, tmp_path, seed):
    rng = np.random.default_rng(seed)
    count, most, gives_scores = int(rng.integers(1, 80)), int(rng.integers(1, 30)), seed % 2 == 1
    thresholds = [rng.choice([0, 0.25, 0.5, 1]), rng.choice([-np.inf, 0, 0.5])]
    path = suppression(
        tmp_path / "model.tflite", count, most, thresholds + [0] * gives_scores, gives_scores
    )
    # On a grid, boxes overlap by exactly the threshold. LiteRT would repeat one that has no area.
    corners = rng.integers(0, 4, (count, 2))
    boxes = np.hstack([corners, corners + rng.choice([-2, -1, 1, 2], (count, 2))]).astype("f4")
    inputs = [boxes, (rng.permutation(count) / 16 - 1).astype(np.float32)]
    check_everywhere(strop, path, inputs, LiteRt(path)(inputs))


def test_soft_suppression_is_refused(strop, tmp_path):
    path = suppression(tmp_path / "model.tflite", 8, 4, [0.5, 0, 0.3], gives_scores=True)
    assert "soft_nms_sigma=0" in strop.error("run", path)


def add_detector(model, rng, codes, scores, **changes):
    settings = {"max_detections": 6, "max_classes_per_detection": 1, "nms_iou_threshold": 0.3}
    settings |= {"nms_score_threshold": 0.25, "num_classes": scores.shape[2]}
    settings |= {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0} | changes
    anchors = rng.uniform(0.2, 0.8, (codes.shape[1], 4)).astype(np.float32)
    if codes.dtype == np.uint8:
        anchors = model.constant((anchors * 256).astype(np.uint8), 1 / 256)
    else:
        anchors = model.constant(anchors)
    most = settings["max_detections"]
    shapes = [(1, most, 4), (1, most), (1, most), (1,)]
    results = [model.output(shape, np.float32) for shape in shapes]
    model.add_custom(DETECTOR, [codes, scores, anchors], results, settings)


def without_leftovers(outputs):
    """Past the number of detections, the runtimes leave whatever was in memory."""
    for array in outputs[:3]:
        array[0, int(outputs[3][0]) :] = 0
    return outputs


@pytest.mark.parametrize("seed", seeds(4, 80))
def test_detector(strop, tmp_path, seed):
    rng = np.random.default_rng(seed)
    boxes, classes = int(rng.integers(1, 120)), int(rng.integers(1, 5))
    is_quantized = seed % 2 == 1
    model = Model()
    code_type = (np.uint8, 0.03, 120) if is_quantized else (np.float32,)
    score_type = (np.uint8, 1 / 256, 0) if is_quantized else (np.float32,)
    codes = model.input((1, boxes, int(rng.integers(4, 7))), *code_type)
    scores = model.input((1, boxes, classes + int(rng.integers(2))), *score_type)
    settings = {"num_classes": classes, "use_regular_nms": seed % 4 > 1}
    settings |= {"detections_per_class": int(rng.integers(1, 9))}
    settings |= {"max_detections": int(rng.integers(1, 20))}
    add_detector(model, rng, codes, scores, **settings)
    path = model.save(tmp_path / "model.tflite")
    # Scores are often equal, and some are the threshold itself.
    steps = rng.integers(0, 16, scores.shape) * 16
    inputs = [random_array(rng, codes.shape, codes.dtype)]
    inputs.append(steps.astype(np.uint8) if is_quantized else (steps / 256).astype(np.float32))
    expected = without_leftovers((LiteRt if is_quantized else Micro)(path)(inputs))
    check_everywhere(strop, path, inputs, expected, Micro, without_leftovers)


def test_several_classes_for_a_box_are_refused(strop, tmp_path):
    model = Model()
    codes, scores = (model.input((1, 8, 4), np.float32) for _ in range(2))
    add_detector(model, np.random.default_rng(0), codes, scores, max_classes_per_detection=2)
    assert "max_classes_per_detection=1" in strop.error("run", model.save(tmp_path / "m.tflite"))


def test_a_float_detector_is_quantized_up_to_its_selection(strop, tmp_path):
    rng = np.random.default_rng(0)
    model = Model()
    features = model.input((1, 200, 16), np.float32)

    def head(width):
        weights = model.constant(rng.normal(0, 0.3, (width, 16)).astype(np.float32))
        result = model.tensor((1, 200, width), np.float32)
        keeps_axes = options("FullyConnected", keepNumDims=True)
        return model.add("FULLY_CONNECTED", [features, weights, None], result, keeps_axes)

    scores = model.add("LOGISTIC", [head(3)], model.tensor((1, 200, 3), np.float32))
    add_detector(model, rng, head(4), scores)
    np.save(tmp_path / "samples.npy", rng.standard_normal((16, *features.shape), np.float32))
    flags = ["--calibrate", tmp_path / "samples.npy", "--target", "cortex-m4"]
    report = strop.json("bench", model.save(tmp_path / "model.tflite"), *flags)
    assert report["verified"] and not report["quantization"]["widened"]
    judged = [row for row in report["quantization"]["outputs"] if row["kind"] == "before selection"]
    assert len(judged) == 2 and all(25 < row["snr_db"] < 60 for row in judged)


@pytest.mark.parametrize("operator", ["MUL", "ADD", "FULLY_CONNECTED"])
@pytest.mark.parametrize("scale", [3e-9, pytest.param(3e-35, marks=pytest.mark.full)])
def test_a_result_whose_scale_is_near_zero_saturates(strop, tmp_path, operator, scale):
    model = Model()
    x = model.input((16, 16), np.int8, 0.5, 0)
    other = model.constant(np.int8(np.eye(16) + (operator == "MUL")), 0.5, 0)
    model.add(operator, [x, other], model.output((16, 16), np.int8, scale, 5))
    data = np.arange(-128, 128).reshape(16, 16)
    sign = np.sign(data + np.eye(16) * (operator == "ADD"))
    expected = np.choose(sign.astype(int) + 1, [-128, 5, 127]).astype(np.int8)
    path = model.save(tmp_path / "model.tflite")
    for target in [*TARGETS, "cortex-m55", "cortex-m0"]:
        assert_agree(strop.infer(path, [np.int8(data)], "--target", target), [expected])


@pytest.mark.parametrize("target", ["host", pytest.param("cortex-m4", marks=pytest.mark.full)])
def test_published_detector_with_a_dead_lstm(strop, shared, target):
    path = shared / "models/more/traffic_detector.tflite"
    runtime = LiteRt(path, reference=True)
    rng = np.random.default_rng(0)
    inputs = [random_array(rng, port["shape"], port["dtype"]) for port in runtime.inputs]
    assert_agree(strop.infer(path, inputs, "--target", target), runtime(inputs))


@pytest.mark.parametrize("case", ["detection_postprocess", "nms_padded", "topk_tflite"])
def test_reported_cases(strop, shared, case):
    folder = shared / f"faults/{case}"
    flags = [f"--input={path}" for path in sorted(folder.glob("input_*"))]
    flags += [f"--expect={path}" for path in sorted(folder.glob("output_*"))]
    for target in TARGETS:
        strop("run", folder / "model.tflite", *flags, "--target", target)
