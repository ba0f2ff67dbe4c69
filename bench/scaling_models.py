"""Networks of any length in several shapes, written as .pt2, .onnx and .tflite without an exporter.

Tensors are 8 by 8 by 8, so the same layers serve with channels first or last, and so little is
computed that the cost of handling the graph shows.
"""

import json
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
tflite_builder = import_module("testing.tflite_builder")

CHANNELS = 8
IMAGE = (1, CHANNELS, CHANNELS, CHANNELS)
STRIP = (1, CHANNELS, CHANNELS // 2, CHANNELS * 2)
SWAP = (0, 3, 2, 1)
ACTIVATION_SCALE = 1 / 32
WEIGHT_SCALE = 1 / 127
BIAS_SCALE = WEIGHT_SCALE * ACTIVATION_SCALE


@dataclass(frozen=True, eq=False)
class Layer:
    name: str
    kind: str
    inputs: tuple["Layer", ...] = ()
    shape: tuple[int, ...] = IMAGE  # With channels first.
    parameters: tuple["Parameter", ...] = ()

    def operands(self) -> list[str]:
        return [layer.name for layer in self.inputs] + [given.name for given in self.parameters]


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    real: Any
    scale: float
    stored_type: type

    def stored(self) -> Any:
        return np.round(self.real / self.scale).astype(self.stored_type)


class Network:
    def __init__(self) -> None:
        self.input = Layer("x", "input")
        self.layers: list[Layer] = []
        self.parameters: list[Parameter] = []
        self._random = np.random.default_rng(1)

    def add(self, kind: str, *inputs: Layer, **fields: Any) -> Layer:
        fields.setdefault("shape", inputs[0].shape)
        self.layers.append(Layer(f"{kind}_{len(self.layers)}", kind, inputs, **fields))
        return self.layers[-1]

    def conv(self, x: Layer, gain: float = 0.8) -> Layer:
        """Near a multiple of the identity, so that values stay in range at any depth."""
        weight = self._random.normal(0, 0.01, (CHANNELS, CHANNELS, 3, 3))
        weight[:, :, 1, 1] += gain * np.eye(CHANNELS)
        bias = self._random.normal(0.1, 0.1, CHANNELS)
        name = f"layer_{len(self.layers)}"
        self.parameters += [
            Parameter(f"{name}_weight", weight.astype(np.float32), WEIGHT_SCALE, np.int8),
            Parameter(f"{name}_bias", bias.astype(np.float32), BIAS_SCALE, np.int32),
        ]
        return self.add("conv", x, parameters=tuple(self.parameters[-2:]))


def chain(network: Network, nodes: int) -> None:
    x = network.input
    while len(network.layers) < nodes:
        x = network.add("relu", network.conv(x))


def residual(network: Network, nodes: int) -> None:
    x = network.input
    while len(network.layers) < nodes:
        x = network.add("add", x, network.conv(network.add("relu", network.conv(x)), gain=-0.5))


def fan(network: Network, nodes: int) -> None:
    branches = [network.add("relu", network.conv(network.input)) for _ in range(nodes // 2)]
    network.add("concat", *branches, shape=(1, CHANNELS * len(branches), *IMAGE[2:]))


def shuffled(network: Network, nodes: int) -> None:
    x = network.input
    while len(network.layers) < nodes:
        x = network.add("reshape", network.add("transpose", network.conv(x)), shape=STRIP)
        x = network.add("reshape", network.add("relu", x), shape=IMAGE)


def tied(network: Network, nodes: int) -> None:
    """An unrolled loop, whose layers all read the same weights and the input."""
    x = first = network.conv(network.input, gain=0.4)
    while len(network.layers) < nodes:
        x = network.add("add", network.add("conv", x, parameters=first.parameters), network.input)


def redundant(network: Network, nodes: int) -> None:
    """All of it folds into the first layer."""
    x = network.conv(network.input)
    while len(network.layers) < nodes:
        x = network.add("transpose", network.add("relu", x))


SHAPES = {shape.__name__: shape for shape in (chain, residual, fan, shuffled, tied, redundant)}


def write_tflite(network: Network, path: Path, int8: bool = False) -> None:
    model, options = tflite_builder.Model(), tflite_builder.options
    element = (np.int8, ACTIVATION_SCALE) if int8 else (np.float32,)
    tensors = {network.input.name: model.input(IMAGE, *element)}
    for parameter in network.parameters:
        array = parameter.stored() if int8 else parameter.real
        array = array.transpose(0, 2, 3, 1) if array.ndim == len(IMAGE) else array
        tensors[parameter.name] = model.constant(array, parameter.scale if int8 else None)
    for layer in network.layers:
        inputs = [tensors[name] for name in layer.operands()]
        shape = (1, *layer.shape[2:], layer.shape[1])
        name, settings = layer.kind.upper(), (0, None)
        if layer.kind == "conv":
            name, settings = "CONV_2D", options("Conv2D", strideH=1, strideW=1)
        elif layer.kind == "concat":
            name, settings = "CONCATENATION", options("Concatenation", axis=3)
        elif layer.kind == "add":
            settings = options("Add")
        elif layer.kind in ("transpose", "reshape"):
            inputs.append(model.integers(SWAP if layer.kind == "transpose" else shape))
        tensors[layer.name] = model.add(name, inputs, model.tensor(shape, *element), settings)
    model.outputs.append(tensors[network.layers[-1].name])
    model.save(path)


def write_onnx(network: Network, path: Path, int8: bool = False) -> None:
    """For int8, each tensor goes through QuantizeLinear and DequantizeLinear."""
    nodes, constants = [], []

    def constant(name: str, array: Any) -> str:
        constants.append(onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def node(operator: str, inputs: list[str], name: str, **attributes: Any) -> str:
        nodes.append(onnx.helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def stored_or_real(parameter: Parameter) -> str:
        if not int8:
            return constant(parameter.name, parameter.real)
        scale = constant(f"{parameter.name}.scale", np.float32(parameter.scale))
        inputs = [constant(parameter.name, parameter.stored()), scale]
        return node("DequantizeLinear", inputs, f"{parameter.name}.real")

    grid = [constant("scale", np.float32(ACTIVATION_SCALE)), constant("zero", np.int8(0))]

    def activation(name: str) -> str:
        if not int8:
            return name
        stored = node("QuantizeLinear", [name, *grid], f"{name}.stored")
        return node("DequantizeLinear", [stored, *grid], f"{name}.real")

    values = {network.input.name: activation(network.input.name)}
    values |= {parameter.name: stored_or_real(parameter) for parameter in network.parameters}
    attributes: dict[str, dict[str, Any]] = {
        "conv": {"pads": [1] * 4},
        "concat": {"axis": 1},
        "transpose": {"perm": SWAP},
    }
    for layer in network.layers:
        inputs = [values[name] for name in layer.operands()]
        if layer.kind == "reshape":
            inputs.append(constant(f"{layer.name}.shape", layer.shape))
        result = node(layer.kind.title(), inputs, layer.name, **attributes.get(layer.kind, {}))
        values[layer.name] = activation(result)

    last, declare = network.layers[-1], onnx.helper.make_tensor_value_info
    given = declare(network.input.name, onnx.TensorProto.FLOAT, IMAGE)
    returned = declare(values[last.name], onnx.TensorProto.FLOAT, last.shape)
    graph = onnx.helper.make_graph(nodes, path.stem, [given], [returned], constants)
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)]), path)


def pt2_meta(shape: tuple[int, ...]) -> dict[str, Any]:
    float32, strided = 7, 7
    strides = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    return {
        "dtype": float32,
        "layout": strided,
        "sizes": [{"as_int": size} for size in shape],
        "strides": [{"as_int": stride} for stride in strides],
        "storage_offset": {"as_int": 0},
    }


def pt2_tensor(name: str) -> dict[str, Any]:
    return {"as_tensor": {"name": name}}


def pt2_node(layer: Layer) -> dict[str, Any]:
    inputs = [pt2_tensor(name) for name in layer.operands()]
    target, arguments = f"{layer.kind}.default", {"self": inputs[0]}
    if layer.kind == "conv":
        target, arguments = (
            "conv2d.default",
            dict(zip(("input", "weight", "bias"), inputs, strict=True)),
        )
        arguments |= {"stride": {"as_ints": [1, 1]}, "padding": {"as_ints": [1, 1]}}
    elif layer.kind == "concat":
        tensors = {"as_tensors": [{"name": source.name} for source in layer.inputs]}
        target, arguments = "cat.default", {"tensors": tensors, "dim": {"as_int": 1}}
    elif layer.kind == "add":
        target, arguments["other"] = "add.Tensor", inputs[1]
    elif layer.kind == "transpose":
        target, arguments["dims"] = "permute.default", {"as_ints": SWAP}
    elif layer.kind == "reshape":
        arguments["shape"] = {"as_ints": layer.shape}
    return {
        "target": f"torch.ops.aten.{target}",
        "inputs": [{"name": name, "arg": value} for name, value in arguments.items()],
        "outputs": [pt2_tensor(layer.name)],
        "metadata": {"nn_module_stack": f"L__self__,,Network;{layer.name},{layer.name},Layer"},
    }


def write_pt2(network: Network, path: Path) -> None:
    """The parts of the archive that describe the model. `torch.export` would take minutes."""
    parameters = {parameter.name: parameter.real for parameter in network.parameters}
    metas = {name: pt2_meta(array.shape) for name, array in parameters.items()}
    given, returned = pt2_tensor(network.input.name), pt2_tensor(network.layers[-1].name)
    graph = {
        "inputs": [*map(pt2_tensor, parameters), given],
        "outputs": [returned],
        "nodes": [pt2_node(layer) for layer in network.layers],
        "tensor_values": metas
        | {layer.name: pt2_meta(layer.shape) for layer in (network.input, *network.layers)},
    }
    stored = [{"parameter": {"arg": {"name": name}, "parameter_name": name}} for name in parameters]
    signature = {
        "input_specs": [*stored, {"user_input": {"arg": given}}],
        "output_specs": [{"user_output": {"arg": returned}}],
    }
    program = {
        "graph_module": {"graph": graph, "signature": signature},
        "range_constraints": {},
        "schema_version": {"major": 8},
    }
    config = {
        name: {"path_name": name, "use_pickle": False, "tensor_meta": meta}
        for name, meta in metas.items()
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in parameters.items():
            archive.writestr(f"model/data/weights/{name}", array.tobytes())
        for entry, document in {
            "models/model.json": program,
            "data/weights/model_weights_config.json": {"config": config},
            "data/constants/model_constants_config.json": {"config": {}},
        }.items():
            archive.writestr(f"model/{entry}", json.dumps(document))


# By the end of the file's name.
WRITERS: dict[str, Callable[[Network, Path], None]] = {
    "float.pt2": write_pt2,
    "float.onnx": write_onnx,
    "float.tflite": write_tflite,
    "int8.onnx": lambda network, path: write_onnx(network, path, int8=True),
    "int8.tflite": lambda network, path: write_tflite(network, path, int8=True),
}


def write_model(shape: str, nodes: int, kind: str, path: Path) -> None:
    network = Network()
    SHAPES[shape](network, nodes)
    WRITERS[kind](network, path)


def write_samples(path: Path, count: int) -> None:
    np.save(path, np.random.default_rng(1).standard_normal((count, *IMAGE), np.float32))
