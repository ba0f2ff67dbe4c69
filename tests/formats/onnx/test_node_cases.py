"""ONNX's own test cases: each one passes or is refused by name."""

import random
import re
import warnings
from collections import defaultdict

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases
from testing.command import ROOT, seeds

# Inputs, as the schemas name them, that decide shapes and so are given with --const.
STRUCTURAL = re.compile(
    "shape|axes|axis|pads|constant_value|starts|ends|steps|split|repeats|scales|sizes|k|depth"
    "|start|limit|delta|size|frame_step|frame_length|dft_length|sequence_lens|cond|ratio"
    "|K|max_output_boxes_per_class|iou_threshold|score_threshold"
    "|training_mode|image_shape|block_shape"
)
ALSO_STRUCTURAL = {
    ("ConstantOfShape", "input"),
    ("Scatter", "indices"),
    ("ScatterElements", "indices"),
    ("ScatterND", "indices"),
}


def structural_inputs(model):
    for node in model.graph.node:
        if node.domain or not onnx.defs.has(node.op_type):
            continue
        for name, formal in zip(
            node.input, onnx.defs.get_schema(node.op_type).inputs, strict=False
        ):
            if STRUCTURAL.fullmatch(formal.name) or (node.op_type, formal.name) in ALSO_STRUCTURAL:
                yield name


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def fits_npy(array):
    return isinstance(array, np.ndarray | np.generic) and array.dtype.isbuiltin == 1


def input_flags(case, folder):
    structural = set(structural_inputs(case.model))
    flags = []
    for index, value in enumerate(case.data_sets[0][0]):
        array, declared = as_array(value), case.model.graph.input[index]
        if not fits_npy(array) or array.dtype.kind not in "biuf":
            continue  # A sequence or a rare type, which the model must be refused for.
        name, path = declared.name, folder / f"input_{index}.npy"
        np.save(path, array)
        flags += ["--const", f"{name}={path}"] if name in structural else ["--input", path]
        sizes = declared.type.tensor_type.shape.dim
        if not all(size.HasField("dim_value") for size in sizes):
            flags += ["--shape", f"{name}={','.join(map(str, array.shape))}"]
    return flags


def is_right(actual, expected, case):
    if not fits_npy(expected) or actual.shape != expected.shape:
        return False
    if expected.dtype.kind != "f":
        return actual.dtype == expected.dtype and np.array_equal(actual, expected)
    # Sums that cancel, as in a Fourier transform, are only as precise as their largest terms.
    noise = 1e-6 * np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return np.allclose(actual, expected, case.rtol, case.atol + noise, equal_nan=True)


def outcome_of(strop, case, folder):
    onnx.save(case.model, folder / "model.onnx")
    flags = input_flags(case, folder)
    result = strop("run", folder / "model.onnx", *flags, "--output", folder, status=None)
    if result.returncode != 0:
        is_named = re.search("unsupported operator|is not supported", result.stderr)
        return "refused" if result.returncode == 2 and is_named else "failed", result.stderr
    expected = map(as_array, case.data_sets[0][1])
    for index, wanted in enumerate(expected):
        if not is_right(np.load(folder / f"output_{index}.npy"), wanted, case):
            return "wrong", f"output {index}"
    return "passed", ""


def is_plain_float32(case, listed):
    graph = case.model.graph
    types = {value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]}
    usual = {onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.BOOL}
    return (
        onnx.TensorProto.FLOAT in types
        and types <= usual
        and all(node.op_type in listed for node in graph.node)
    )


@pytest.fixture(scope="module")
def all_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return collect_testcases(None)


def passing(strop, cases, folder):
    outcomes = defaultdict(dict)
    for case in cases:
        outcome, detail = outcome_of(strop, case, folder)
        outcomes[outcome][case.name] = detail
    assert outcomes["wrong"] == {}
    assert outcomes["failed"] == {}
    return outcomes["passed"]


def test_each_case_passes_or_is_refused_by_name(strop, all_cases, tmp_path):
    cases = [case for case in all_cases if "expanded" not in case.name]
    passed = passing(strop, cases, tmp_path)
    assert f"{len(passed):,} of the {len(cases):,}" in (ROOT / "docs/formats.md").read_text()

    listed = strop.json("ops")["formats"]["ONNX"]
    expected = [case.name for case in cases if is_plain_float32(case, listed)]
    assert sum(name in passed for name in expected) >= 0.9 * len(expected)


@pytest.mark.full
def test_operators_expanded_into_simpler_ones(strop, all_cases, tmp_path):
    assert passing(strop, [case for case in all_cases if "expanded" in case.name], tmp_path)


@pytest.mark.full
def test_extreme_attributes_and_sizes_never_crash(strop, all_cases, tmp_path):
    listed = strop.json("ops")["formats"]["ONNX"]
    cases = [case for case in all_cases if is_plain_float32(case, listed)]
    cases = [case for case in cases if len(case.model.graph.node) == 1]
    for seed in seeds(1000, 3000):
        chance = random.Random(seed)
        case = chance.choice(cases)
        model = onnx.ModelProto.FromString(case.model.SerializeToString())
        structural = set(structural_inputs(model))
        extreme = chance.choice([0, -1, 1, 2, -3, 7, 2**31, 2**63 - 1, -(2**63)])

        for declared, value in zip(model.graph.input, case.data_sets[0][0], strict=False):
            sizes = declared.type.tensor_type.shape.dim
            if declared.name in structural:
                array = np.array(as_array(value))
                if array.size and chance.random() < 0.4:
                    array.flat[chance.randrange(array.size)] = np.int64(extreme).astype(array.dtype)
                model.graph.initializer.append(numpy_helper.from_array(array, declared.name))
            elif sizes and chance.random() < 0.15:
                chance.choice(sizes).dim_value = chance.randrange(3)
            elif sizes and chance.random() < 0.15:
                del sizes[0]
        for attribute in model.graph.node[0].attribute:
            if chance.random() < 0.4:
                attribute.i = extreme
                attribute.ints[:] = [chance.choice([old, extreme]) for old in attribute.ints]

        onnx.save(model, tmp_path / "model.onnx")
        result = strop("inspect", tmp_path / "model.onnx", status=None)
        assert result.returncode in (0, 2), (seed, case.name)
        assert "internal" not in result.stderr, (seed, case.name)
