"""Builds .tflite files and runs them in TFLite Micro, with no help from strop."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers
from tflite_micro.python.tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: tuple
    dtype: np.dtype
    scale: object  # None, a number, or a list with one for each channel.
    zero_point: int


def options(table, **fields):
    """An operator's options, such as `options("Conv2D", strideH=2)`."""
    stored = getattr(schema, f"{table}OptionsT")()
    for field, value in fields.items():
        assert hasattr(stored, field), f"{table}Options has no {field}"
        setattr(stored, field, value)
    return getattr(schema.BuiltinOptions, f"{table}Options"), stored


@dataclass
class Subgraph:
    index: int
    inputs: list
    outputs: list


class Model:
    def __init__(self):
        self.inputs = []
        self.outputs = []
        self._graph = schema.SubGraphT()
        self._graph.tensors = []
        self._graph.operators = []
        self._buffers = [schema.BufferT()]
        self._codes = []
        self._other_graphs = []

    def tensor(self, shape, dtype, scale=None, zero_point=0, axis=0, variable=False):
        stored = schema.TensorT()
        stored.name = f"tensor_{len(self._graph.tensors)}"
        stored.shape = [int(size) for size in shape]
        stored.type = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        stored.isVariable = variable
        if scale is not None:
            stored.quantization = schema.QuantizationParametersT()
            stored.quantization.scale = np.atleast_1d(scale).astype(np.float32)
            stored.quantization.zeroPoint = np.full(np.size(scale), zero_point, np.int64)
            stored.quantization.quantizedDimension = axis
        self._graph.tensors.append(stored)
        index = len(self._graph.tensors) - 1
        return Tensor(index, tuple(stored.shape), np.dtype(dtype), scale, zero_point)

    def stored(self, tensor):
        return self._graph.tensors[tensor.index]

    def input(self, *description):
        self.inputs.append(self.tensor(*description))
        return self.inputs[-1]

    def output(self, *description):
        self.outputs.append(self.tensor(*description))
        return self.outputs[-1]

    def constant(self, array, *quantization, **keywords):
        tensor = self.tensor(array.shape, array.dtype, *quantization, **keywords)
        self._graph.tensors[-1].buffer = len(self._buffers)
        self._buffers.append(schema.BufferT())
        self._buffers[-1].data = np.frombuffer(array.tobytes(), np.uint8)
        return tensor

    def integers(self, values):
        return self.constant(np.array(values, np.int32))

    def add(self, name, inputs, output, builtin_options=(0, None)):
        """Appends an operator and returns its output, or list of them. An absent input is None."""
        outputs = output if isinstance(output, list) else [output]
        code = getattr(schema.BuiltinOperator, name, name)
        if code not in self._codes:
            self._codes.append(code)
        operator = schema.OperatorT()
        operator.opcodeIndex = self._codes.index(code)
        operator.inputs = [-1 if tensor is None else tensor.index for tensor in inputs]
        operator.outputs = [tensor.index for tensor in outputs]
        operator.builtinOptionsType, operator.builtinOptions = builtin_options
        self._graph.operators.append(operator)
        for tensor in outputs:
            self.stored(tensor).name = f"{name.lower()}_{tensor.index}"
        return output

    def add_custom(self, name, inputs, output, custom_options=None):
        """As `add`, for a custom operator. Its options are a dictionary, or bytes as stored."""
        self.add(name, inputs, output)
        if isinstance(custom_options, dict):
            custom_options = flexbuffers.Dumps(custom_options)
        self._graph.operators[-1].customOptions = list(custom_options or b"")
        return output

    @contextmanager
    def subgraph(self):
        """Operators added meanwhile make up another subgraph, which has the same tensors."""
        graph = schema.SubGraphT()
        graph.tensors, graph.operators = self._graph.tensors, []
        self._other_graphs.append(graph)
        main, self._graph = self._graph, graph
        yield (ports := Subgraph(len(self._other_graphs), [], []))
        graph.inputs = [tensor.index for tensor in ports.inputs]
        graph.outputs = [tensor.index for tensor in ports.outputs]
        self._graph = main

    def save(self, path):
        self._graph.inputs = [tensor.index for tensor in self.inputs]
        self._graph.outputs = [tensor.index for tensor in self.outputs]
        model = schema.ModelT()
        model.version = 3
        model.subgraphs = [self._graph, *self._other_graphs]
        model.buffers = self._buffers
        model.operatorCodes = [schema.OperatorCodeT() for _ in self._codes]
        for stored, code in zip(model.operatorCodes, self._codes, strict=True):
            if isinstance(code, str):
                stored.customCode, code = code, schema.BuiltinOperator.CUSTOM
            stored.builtinCode = code
            stored.version = 2 if code == schema.BuiltinOperator.BROADCAST_TO else 1  # It has no 1.
            stored.deprecatedBuiltinCode = min(code, 127)
        return write_model(model, path)


def write_model(model, path):
    """Saves a `schema.ModelT`."""
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    Path(path).write_bytes(builder.Output())
    return path


def random_array(rng, shape, dtype):
    """Floats around zero, or integers over their whole range."""
    if np.issubdtype(dtype, np.floating):
        return rng.standard_normal(shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)


class Micro:
    """A model in TFLite Micro. It keeps its state from call to call."""

    def __init__(self, path):
        contents = Path(path).read_bytes()
        graph = schema.Model.GetRootAs(contents).Subgraphs(0)
        self._interpreter = runtime.Interpreter.from_bytes(contents, arena_size=1 << 23)
        self.inputs = [self._interpreter.get_input_details(i) for i in range(graph.InputsLength())]
        self.outputs = [
            self._interpreter.get_output_details(i) for i in range(graph.OutputsLength())
        ]

    def random_inputs(self, rng):
        return [random_array(rng, details["shape"], details["dtype"]) for details in self.inputs]

    def __call__(self, inputs):
        for index, array in enumerate(inputs):
            self._interpreter.set_input(array, index)
        self._interpreter.invoke()
        return [self._interpreter.get_output(index).copy() for index in range(len(self.outputs))]
