"""The same few float32 operators in each format, with no framework to run them first."""

import json
import zipfile
from collections import namedtuple

import numpy as np
import onnx
from onnx import helper, numpy_helper
from testing import tflite_builder

Value = namedtuple("Value", ["name", "shape"])


class Tflite:
    suffix = "tflite"

    def __init__(self):
        self.model = tflite_builder.Model()

    def input(self, shape):
        return self.model.input(shape, np.float32)

    def stored(self, shape):
        return self.model.constant(np.ones(shape, np.float32))

    def operator(self, name, inputs, shape, *options):
        return self.model.add(name, inputs, self.model.tensor(shape, np.float32), *options)

    def expand(self, x, shape):
        return self.operator("BROADCAST_TO", [x, self.model.integers(shape)], shape)

    def add(self, x, y):
        return self.operator("ADD", [x, y], x.shape)

    def linear(self, x, weights):
        return self.operator("FULLY_CONNECTED", [x, weights], (x.shape[0], weights.shape[0]))

    def subsample(self, x, stride):
        window = {"filterHeight": 1, "filterWidth": 1, "strideH": stride, "strideW": stride}
        return self.operator(
            "MAX_POOL_2D", [x], x.shape, tflite_builder.options("Pool2D", **window)
        )

    def save(self, path, outputs):
        self.model.outputs = outputs
        return self.model.save(path)


class Onnx:
    suffix = "onnx"

    def __init__(self):
        self.graph = onnx.GraphProto()

    def input(self, shape):
        name = f"input_{len(self.graph.input)}"
        self.graph.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return Value(name, shape)

    def constant(self, array):
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
        return Value(name, np.shape(array))

    def stored(self, shape):
        return self.constant(np.ones(shape, np.float32))

    def operator(self, kind, inputs, shape, **attributes):
        name = f"node_{len(self.graph.node)}"
        self.graph.node.append(
            helper.make_node(kind, [x.name for x in inputs], [name], **attributes)
        )
        return Value(name, shape)

    def expand(self, x, shape):
        return self.operator("Expand", [x, self.constant(shape)], shape)

    def add(self, x, y):
        return self.operator("Add", [x, y], x.shape)

    def linear(self, x, weights):
        return self.operator("Gemm", [x, weights], (x.shape[0], weights.shape[0]), transB=1)

    def subsample(self, x, stride):
        return self.operator("MaxPool", [x], x.shape, kernel_shape=[1, 1], strides=[stride] * 2)

    def save(self, path, outputs):
        self.graph.output.extend(onnx.ValueInfoProto(name=output.name) for output in outputs)
        model = helper.make_model(self.graph, opset_imports=[helper.make_opsetid("", 17)])
        path.write_bytes(model.SerializeToString())
        return path


class Pt2:
    suffix = "pt2"

    def __init__(self):
        self.nodes, self.inputs, self.tensors, self.weights, self.entries = [], [], {}, {}, {}

    def tensor(self, shape, strides=None):
        name = f"tensor_{len(self.tensors)}"
        strides = strides or [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
        self.tensors[name] = {
            "dtype": 7,
            "layout": 7,
            "storage_offset": {"as_int": 0},
            "sizes": [{"as_int": size} for size in shape],
            "strides": [{"as_int": stride} for stride in strides],
        }
        return Value(name, shape)

    def input(self, shape):
        value = self.tensor(shape)
        self.inputs.append({"user_input": {"arg": self.argument(value)}})
        return value

    def stored(self, shape, strides=None):
        """Those of one size have the same storage."""
        value = self.tensor(shape, strides)
        size = 1 if strides else np.prod(shape)
        self.entries[f"data/weights/{size}"] = np.ones(size, np.float32).tobytes()
        meta = self.tensors[value.name]
        self.weights[value.name] = {
            "path_name": f"{size}",
            "use_pickle": False,
            "tensor_meta": meta,
        }
        self.inputs.append(
            {"parameter": {"arg": {"name": value.name}, "parameter_name": value.name}}
        )
        return value

    @staticmethod
    def argument(value):
        return {"as_tensor": {"name": value.name}} if isinstance(value, Value) else value

    def operator(self, target, shape, /, **inputs):
        value = self.tensor(shape)
        self.nodes.append(
            {
                "target": f"aten.{target}",
                "inputs": [{"name": name, "arg": self.argument(x)} for name, x in inputs.items()],
                "outputs": [self.argument(value)],
                "metadata": {},
            }
        )
        return value

    def expand(self, x, shape):
        return self.operator("expand.default", shape, self=x, size={"as_ints": shape})

    def add(self, x, y):
        return self.operator("add.Tensor", x.shape, self=x, other=y)

    def linear(self, x, weights):
        shape = (x.shape[0], weights.shape[0])
        return self.operator("linear.default", shape, input=x, weight=weights)

    def subsample(self, x, stride):
        window = {"kernel_size": {"as_ints": [1, 1]}, "stride": {"as_ints": [stride] * 2}}
        return self.operator("max_pool2d.default", x.shape, self=x, **window)

    def save(self, path, outputs):
        results = list(map(self.argument, outputs))
        graph = {
            "inputs": [],
            "outputs": results,
            "nodes": self.nodes,
            "tensor_values": self.tensors,
        }
        specs = [{"user_output": {"arg": result}} for result in results]
        signature = {"input_specs": self.inputs, "output_specs": specs}
        program = {
            "schema_version": {"major": 8},
            "range_constraints": {},
            "graph_module": {"graph": graph, "signature": signature},
        }
        entries = {
            "models/model.json": json.dumps(program),
            "data/weights/model_weights_config.json": json.dumps({"config": self.weights}),
            "data/constants/model_constants_config.json": json.dumps({"config": {}}),
        }
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, data in (entries | self.entries).items():
                archive.writestr(f"model/{name}", data)
        return path
