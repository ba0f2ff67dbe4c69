"""What `--npu` says of each operator. For the Ethos-U55, Arm's own compiler is the judge."""

import json
import subprocess

import numpy as np
import pytest
from testing.cases import CALIBRATED_CASES
from testing.command import ROOT, seeds
from testing.tflite_builder import Model, options, random_array, schema

EXAMPLE = ROOT / "examples/shapes.tflite"
PUBLISHED = ["okay_nabu", "person_detect", "micro_speech", "dtln_int8", "lyragan"]
INT8 = (np.int8, 0.05, 3)


def kept_on_the_cpu_by_vela(path):
    """The output tensors of the operators that are left in the file that Vela writes."""
    flags = ["--accelerator-config", "ethos-u55-128", "--output-dir", path.parent]
    flags += ["--tensor-allocator", "LinearAlloc"]  # The default searches for long.
    subprocess.run(["vela", path, *flags], check=True, capture_output=True)
    model = schema.ModelT.InitFromPackedBuf(path.with_stem(f"{path.stem}_vela").read_bytes())
    graph = model.subgraphs[0]
    return {
        graph.tensors[op.outputs[0]].name.decode()
        for op in graph.operators
        if model.operatorCodes[op.opcodeIndex].customCode != b"ethos-u" and len(op.outputs) > 0
    }


def placed_as_by_vela(strop, model, folder, *flags):
    path = folder / "shaped.tflite"
    operators = strop.json("convert", model, "--npu", "ethos-u55", "-o", path, *flags)["operators"]
    on_cpu = kept_on_the_cpu_by_vela(path)
    named = [op for op in operators if op["tensor"]]
    assert [op for op in named if op["on_npu"] == (op["tensor"] in on_cpu)] == []
    assert on_cpu <= {op["tensor"] for op in named}
    return operators


class Layers(Model):
    """Independent int8 layers in one file, which costs one run of Vela."""

    def __init__(self, seed=0):
        super().__init__()
        self.rng = np.random.default_rng(seed)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def layer(self, name, shape, *operands, stored=(0, None), output=INT8):
        self.add(name, [self.input(shape, *INT8), *operands], self.output((), *output), stored)

    def weights(self, *shape):
        return self.constant(random_array(self.rng, shape, np.int8), 0.01)

    def bias(self, channels):
        return self.constant(np.ones(channels, np.int32), 0.0005)

    def conv(self, shape, filter_shape, **fields):
        operands = self.weights(*filter_shape), self.bias(filter_shape[0])
        self.layer("CONV_2D", shape, *operands, stored=options("Conv2D", **fields))

    def transposed_conv(self, stride):
        sizes = self.integers([1, 4 * stride, 4 * stride, 3])
        operands = [sizes, self.weights(3, 4, 4, 2), self.input((1, 4, 4, 2), *INT8), self.bias(3)]
        stored = options("TransposeConv", strideH=stride, strideW=stride)
        self.add("TRANSPOSE_CONV", operands, self.output((), *INT8), stored)

    def window(self):
        strides = {axis: self.pick(1, 2, 3, 4, 5) for axis in ["strideH", "strideW"]}
        return strides | {"padding": self.pick(0, 1)}

    def dilation(self):
        return {axis: self.pick(1, 1, 2, 3) for axis in ["dilationHFactor", "dilationWFactor"]}

    def image(self):
        return (self.pick(1, 1, 2), self.pick(1, 6), self.pick(1, 5, 8), self.pick(1, 4))

    def add_random_layers(self):
        pick = self.pick
        area = (pick(1, 1, 2), 20, 20, 4)
        self.conv(area, (8, pick(1, 3), 3, pick(4, 4, 2)), **self.window(), **self.dilation())
        multiplier = pick(1, 1, 2)
        stored = options(
            "DepthwiseConv2D", depthMultiplier=multiplier, **self.window(), **self.dilation()
        )
        operands = self.weights(1, 3, 3, 4 * multiplier), self.bias(4 * multiplier)
        self.layer("DEPTHWISE_CONV_2D", area, *operands, stored=stored)
        self.transposed_conv(pick(1, 2, 3))
        for name in ["AVERAGE_POOL_2D", "MAX_POOL_2D"]:
            kernel = {"filterHeight": pick(2, 3, 9), "filterWidth": pick(1, 8, 9)}
            self.layer(name, area, stored=options("Pool2D", **kernel, **self.window()))
        for name in ["MEAN", "SUM", "REDUCE_MAX"]:
            shape = self.image()[pick(0, 0, 1, 2) :]
            axes = self.rng.choice(len(shape), pick(1, 2), replace=False)
            stored = options("Reducer", keepDims=pick(False, True))
            self.layer(name, shape, self.integers(axes), stored=stored)
        shape, factor = self.image(), pick(2, 2, 3, 4)
        mode = pick({}, {"alignCorners": True}, {"halfPixelCenters": True})
        corner = int("alignCorners" in mode)
        sizes = [pick(size, *[(size - corner) * factor + corner] * 3) for size in shape[1:3]]
        self.layer(
            "RESIZE_BILINEAR", shape, self.integers(sizes), stored=options("ResizeBilinear", **mode)
        )
        steps = self.integers([pick(1, 1, 1, 2, -1) for _ in range(4)])
        whole = options("StridedSlice", beginMask=15, endMask=15)
        self.layer(
            "STRIDED_SLICE", self.image(), *[self.integers([0] * 4)] * 2, steps, stored=whole
        )
        self.layer("TRANSPOSE", self.image(), self.integers(self.rng.permutation(4)))
        stored = options("ArgMax", outputType=2)
        self.layer(
            "ARG_MAX",
            (1, 3, pick(5, 127, 128)),
            self.integers([pick(1, 2, 2)]),
            stored=stored,
            output=[np.int32],
        )
        amounts = self.integers(self.rng.integers(0, 2, (4, 2)))
        self.layer("PAD", self.image(), amounts)
        self.layer(
            "MIRROR_PAD", (2, 4, 4, 3), amounts, stored=options("MirrorPad", mode=pick(0, 1))
        )
        name = pick("ADD", "SUB", "MUL", "MAXIMUM", "PRELU", "SQUARED_DIFFERENCE", "DIV")
        self.layer(name, (2, 6, 5, 4), self.input(pick((4,), (6, 1, 1), (2, 1, 5, 1)), *INT8))
        for _ in range(3):
            name = pick("ABS", "ELU", "EXP", "GELU", "HARD_SWISH", "LOG", "RELU6", "RSQRT", "SIN")
            self.layer(name, self.image())
        self.layer(pick("NEG", "SQUARE", "RELU_N1_TO_1"), self.image())
        probabilities = (np.int8, 1 / 256, -128)
        self.layer("SOFTMAX", self.image(), stored=options("Softmax", beta=1), output=probabilities)
        self.layer("BATCH_MATMUL", (2, 3, 4), self.input(pick((2, 4, 5), (4, 5)), *INT8))
        weights = pick(self.weights(5, 4), self.input((5, 4), np.int8, 0.01))
        self.layer("FULLY_CONNECTED", (3, 4), weights, self.bias(5))


@pytest.mark.parametrize("seed", seeds(quick=1, full=20))
def test_random_layers(strop, tmp_path, seed):
    layers = Layers(seed)
    for _ in range(4):
        layers.add_random_layers()
    operators = placed_as_by_vela(strop, layers.save(tmp_path / "layers.tflite"), tmp_path)
    assert {op["on_npu"] for op in operators} == {False, True}


def only_quick(names, *quick):
    return [name if name in quick else pytest.param(name, marks=pytest.mark.full) for name in names]


@pytest.mark.parametrize("name", only_quick(CALIBRATED_CASES, "conv_transpose1d_grouped"))
def test_vela_takes_the_whole_of_each_case(strop, shared, tmp_path, name):
    case = shared / "cases" / name
    calibrate = ["--calibrate", case / "calibration.npy"]
    operators = placed_as_by_vela(strop, case / "model.pt2", tmp_path, *calibrate)
    assert all(op["on_npu"] for op in operators)


@pytest.mark.parametrize("name", only_quick(PUBLISHED, "okay_nabu"))
def test_published_models(strop, shared, tmp_path, name):
    placed_as_by_vela(strop, shared / f"models/real/{name}.tflite", tmp_path)


def test_what_vela_would_stop_at_is_shaped_around(strop, tmp_path):
    layers = Layers()
    layers.conv((1, 1, 64, 2), (8, 1, 16, 2), strideH=1, strideW=8)
    layers.layer("RESIZE_BILINEAR", (2, 6, 5, 1), layers.integers([24, 20]))
    operators = placed_as_by_vela(strop, layers.save(tmp_path / "layers.tflite"), tmp_path)
    assert all(op["on_npu"] for op in operators)


def test_cpus_and_the_npu_in_one_table(strop, shared):
    folder = shared / "models/cifarnet"
    names = ["cortex-m33", "cortex-m55", "ethos-u55"]
    targets = [f"--target={name}" for name in names]
    calibrate = ["--calibrate", folder / "calibration.npy"]
    output = strop("bench", folder / "model.pt2", *calibrate, *targets, "--json", "-")
    m33, m55, npu = json.loads(output.stdout)["results"]
    assert [m33["verified"], m55["verified"], npu["cpu_operators"]] == [True, True, 0]
    assert npu["estimated_cycles"] < m55["estimated_cycles"] < m33["estimated_cycles"]
    assert all(name in output.stderr for name in [*names, "Vela's estimate"])


def test_neutron(strop, tmp_path):
    layers = Layers()
    layers.conv((1, 4, 4, 4), (6, 1, 1, 2), strideH=1, strideW=1)
    layers.conv((1, 4, 4, 22), (22, 1, 1, 2), strideH=1, strideW=1)
    layers.transposed_conv(stride=2)
    layers.transposed_conv(stride=4)
    model = layers.save(tmp_path / "layers.tflite")
    command = ["convert", model, "--npu", "neutron", "-o", tmp_path / "shaped.tflite"]

    operators = strop.json(*command)["operators"]
    convolutions = [(op["operator"], op["on_npu"]) for op in operators if "CONV" in op["operator"]]
    assert convolutions == [
        ("CONV_2D", True),
        ("CONV_2D", True),
        ("CONV_2D", False),
        ("TRANSPOSE_CONV", True),
        ("CONV_2D", True),
    ]
    assert "too many groups" in strop(*command).stdout


def test_bench_shows_the_estimate_of_vela(strop):
    result = strop.json("bench", EXAMPLE, "--target", "ethos-u55")
    assert result["estimator"].startswith("Vela ")
    assert result["cpu_operators"] == 0
    by_step = sum(step.get("estimated_cycles", 0) for step in result["steps"])
    assert by_step == pytest.approx(result["estimated_cycles"], rel=0.05)


def test_bench_without_vela(strop, tmp_path):
    error = strop.error("bench", EXAMPLE, "--target", "ethos-u55", env={"PATH": str(tmp_path)})
    assert "pip install ethos-u-vela" in error
