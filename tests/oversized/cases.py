"""A small file past each limit, in each format that it applies to. bench/limits.py times these."""

import functools
import resource
import struct
import subprocess
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import flatbuffers
import numpy as np
import onnx
from oversized.writers import Onnx, Pt2, Tflite
from PIL import Image
from testing.command import ROOT
from testing.examples import INT8_MODEL
from testing.recordings import write_wav
from testing.tflite_builder import schema

ADDRESS_SPACE = 1 << 30
HANG_SECONDS = 10
HALF_GIB = (8192, 16384)  # In float32.


@dataclass(frozen=True)
class Case:
    what: str
    suffix: str
    message: str
    write: Callable  # Takes a path. Returns strop's arguments, or nothing for `inspect`.

    def __str__(self):
        return f"{self.what}.{self.suffix}"

    def prepare(self, folder):
        path = folder / str(self)
        return path, self.write(path) or ["inspect", path]


CASES = []


def run_capped(program, arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
        resource.setrlimit(resource.RLIMIT_CPU, (HANG_SECONDS, HANG_SECONDS))

    return subprocess.run(
        [program, *arguments], capture_output=True, text=True, preexec_fn=cap, check=False
    )


def file_case(suffix, message):
    def register(write):
        CASES.append(Case(write.__name__, suffix, message, write))

    return register


def model_case(message, writers=(Tflite, Pt2, Onnx), command=None):
    """For a function that takes a writer and returns the model's outputs."""

    def write(build, writer, path):
        model = writer()
        model.save(path, build(model))
        return command and [command, path, "-o", path.with_suffix(".out")]

    def register(build):
        for writer in writers:
            CASES.append(
                Case(
                    build.__name__, writer.suffix, message, functools.partial(write, build, writer)
                )
            )

    return register


RANK = "rank 9; the limit is 8. Merge"
TENSOR = "over the limit of 512.0 MiB. Use a smaller"
NODES = "more than 200,000 operators, which is the limit. Use a shorter"
UNPACKING = "which is the limit for a file of its size. Use a smaller"


@model_case(RANK)
def rank(model):
    return [model.input((1,) * 9)]


@model_case(TENSOR)
def large_input(model):
    return [model.input((2**20, 2**20))]


@model_case(TENSOR)
def large_result(model):
    return [model.expand(model.input((1, 1)), (2**15, 2**15))]


@model_case("of tensors at once; the limit is 4.0 GiB. Use a smaller")
def live_tensors(model):
    x = model.input(HALF_GIB)
    return [model.add(x, x) for _ in range(16)]


@model_case("10,000,000,000,000 operations, which is the limit. Use a smaller")
def operations(model):
    x = model.input((8192, 8192))
    for _ in range(32):
        x = model.linear(x, x)
    return [x]


@model_case("of weights between them; the limit is 16.0 GiB. Split")
def weights_used_often(model):
    x, weights = model.input((1, 1024)), model.stored((1024, 1024))
    for _ in range(4200):
        x = model.linear(x, weights)
    return [x]


@model_case("working out its constants takes 4.5 GiB; the limit is 2.0 GiB. Export")
def folded_bytes(model):
    weights = model.expand(model.stored((1, 1)), HALF_GIB)
    for _ in range(8):
        weights = model.add(weights, weights)
    return [model.linear(model.input((1, HALF_GIB[1])), weights)]


@model_case("operations, which is the limit. Export it with its constants")
def folded_operations(model):
    weights = model.expand(model.stored((1, 1)), (8192, 8192))
    return [model.linear(model.input((1, 8192)), model.linear(weights, weights))]


@model_case(NODES, [Onnx])
def empty_nodes(model):
    model.graph.MergeFromString(onnx.GraphProto(node=[{}]).SerializeToString() * 200_001)
    return []


@model_case(NODES, [Pt2])
def empty_json_nodes(model):
    model.nodes = [{}] * 200_001
    return []


@model_case(NODES, [Pt2])
def unrolled_split(model):
    x = model.input((10**6,))
    return [model.operator("unbind.int", (), self=x)]


@model_case(NODES, [Onnx])
def unrolled_rnn(model):
    inputs = [model.input((100_000, 1, 1)), model.stored((1, 1, 1)), model.stored((1, 1, 1))]
    return [model.operator("RNN", inputs, None, hidden_size=1)]


@model_case(NODES, [Onnx], command="convert")
def unrolled_lstm(model):
    inputs = [model.input((100_000, 1, 1)), model.stored((1, 4, 1)), model.stored((1, 4, 1))]
    return [model.operator("LSTM", inputs, None, hidden_size=1)]


@model_case("more than 6,400,000 tensors, names and attributes, which is the limit. Split", [Onnx])
def records(model):
    model.graph.node.add().MergeFromString(
        onnx.NodeProto(input=[""]).SerializeToString() * 6_400_001
    )
    return []


@model_case("nest more than 32 deep, which is the limit. Export", [Onnx])
def nested_subgraphs(model):
    graph = model.graph
    for _ in range(33):
        graph = graph.node.add(op_type="If").attribute.add(name="then_branch").g
    graph.name = "innermost"
    return []


def add_onnx_loop(graph, count):
    """Gives its body, which hands on one tensor as it is."""
    graph.node.add().CopyFrom(onnx.helper.make_node("Constant", [], ["n"], value_int=count))
    loop = graph.node.add(op_type="Loop", input=["n", "", graph.input[-1].name], output=["y"])
    body = loop.attribute.add(name="body", type=onnx.AttributeProto.GRAPH).g
    body.input.extend(onnx.ValueInfoProto(name=name) for name in ("step", "go", "x"))
    body.output.extend(body.input[1:])
    return body


@model_case("more than 50,000 steps, which is the limit. Use a shorter", [Onnx])
def loop_steps(model):
    x = model.input((1,))
    add_onnx_loop(model.graph, 2**40)
    return [x]


@model_case(NODES, [Onnx])
def steps_of_nested_loops(model):
    x = model.input((1,))
    add_onnx_loop(add_onnx_loop(model.graph, 10_000), 10_000)
    return [x]


@file_case("onnx", NODES)
def functions_that_double(path):
    model = onnx.helper.make_model(onnx.GraphProto(node=[onnx.NodeProto(op_type="F0")]))
    for level in range(30):
        model.functions.add(name=f"F{level}", node=[onnx.NodeProto(op_type=f"F{level + 1}")] * 2)
    path.write_bytes(model.SerializeToString())


@model_case("nest more than 32 deep, which is the limit. Export", [Tflite])
def loop_that_is_its_own_condition(model):
    x = model.input((1,))
    return [model.operator("WHILE", [x], x.shape)]


@model_case("nests more than 64 deep, which is the limit. Export", [Pt2])
def nested_lists(model):
    model.entries["models/model.json"] = "[" * 10**6 + "]" * 10**6
    return []


@model_case("unpacks to over 8 times its size, which is the limit. Use the file", [Pt2])
def zip_bomb(model):
    model.entries["models/model.json"] = bytes(128 << 20)
    return []


@model_case("16,777,216. Export")
def stride(model):
    return [model.subsample(model.input((1, 1, 1, 1)), 2**25)]


@model_case(UNPACKING, [Pt2])
def shared_storage(model):
    return [model.stored((256, 1024)) for _ in range(2000)]


@model_case(UNPACKING, [Tflite])
def shared_buffer(model):
    first = model.model.constant(np.ones((256, 1024), np.float16))
    copies = [model.model.tensor(first.shape, np.float16) for _ in range(2000)]
    for tensor in copies:
        model.model.stored(tensor).buffer = model.model.stored(first).buffer
    return copies


@file_case("onnx", UNPACKING)
def shared_external_data(path):
    path.with_name("data").write_bytes(bytes(1 << 20))
    model = Onnx()
    for index in range(2000):
        tensor = model.graph.initializer.add(name=f"{index}", dims=[256, 1024], data_type=1)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="data")
    model.save(path, [])


def save_trees(path, **attributes):
    rows = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 1])
    node = onnx.helper.make_node(
        "TreeEnsembleRegressor", ["x"], ["y"], domain="ai.onnx.ml", n_targets=1, **attributes
    )
    graph = onnx.helper.make_graph([node], "trees", [rows], [onnx.ValueInfoProto(name="y")])
    onnx.save(onnx.helper.make_model(graph), path)


@file_case("onnx", "more than 4,000,000 nodes, which is the limit. Train fewer")
def tree_nodes(path):
    save_trees(path, nodes_treeids=[0] * 4_000_001)


@file_case("onnx", "more than 2,000 tests deep, which is the limit. Train it")
def tree_depth(path):
    ids = list(range(20_000))
    zeros, following = [0] * len(ids), [index + 1 for index in ids]
    save_trees(
        path,
        **dict.fromkeys(["nodes_treeids", "nodes_featureids"], zeros),
        **dict.fromkeys(["nodes_truenodeids", "nodes_falsenodeids"], following),
        **{f"target_{name}": [0] for name in ["treeids", "nodeids", "ids"]},
        nodes_nodeids=ids,
        nodes_modes=["BRANCH_LEQ"] * (len(ids) - 1) + ["LEAF"],
        nodes_values=[0.0] * len(ids),
        target_weights=[1.0],
    )


@model_case(UNPACKING, [Pt2])
def zero_strides(model):
    return [model.stored((1024, 1024), strides=[0, 0]) for _ in range(2000)]


@model_case(UNPACKING, [Tflite])
def sparse_tensors(model):
    rows = schema.DimensionMetadataT()
    rows.format = schema.DimensionType.SPARSE_CSR
    rows.arraySegmentsType, rows.arraySegments = 1, schema.Int32VectorT()
    rows.arrayIndicesType, rows.arrayIndices = 1, schema.Int32VectorT()
    rows.arraySegments.values, rows.arrayIndices.values = [0, 1], [0]
    sparsity = schema.SparsityParametersT()
    sparsity.traversalOrder, sparsity.dimMetadata = [0], [rows]
    tensors = [model.stored((1,)) for _ in range(100)]
    for tensor in map(model.model.stored, tensors):
        tensor.shape, tensor.sparsity = [2**25], sparsity
    return tensors


@model_case(UNPACKING, [Onnx])
def ranges(model):
    bounds = [model.constant(bound) for bound in (0, 2**24, 1)]
    return [model.operator("Range", bounds, None) for _ in range(100)]


@model_case(UNPACKING, [Onnx])
def fourier_bases(model):
    signal = model.input((1, 2039, 1))  # A prime, so each takes a matrix.
    return [model.operator("DFT", [signal], None) for _ in range(100)]


@model_case("prime factor 16,001 needs a matrix over the limit of 512.0 MiB. Pad the", [Onnx])
def fourier_length(model):
    return [model.operator("DFT", [model.input((1, 2 * 16001, 1))], None)]


def write_repeated_operator(path, count, name):
    """FlatBuffers lets every entry of a list be the same table."""
    builder = flatbuffers.Builder()

    def tables(offsets):
        builder.StartVector(4, len(offsets), 4)
        for offset in offsets:
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    tensor, operator, code = schema.TensorT(), schema.OperatorT(), schema.OperatorCodeT()
    tensor.name, operator.inputs, operator.outputs = name, [0, 0], [0]
    tensors, codes = tables([tensor.Pack(builder)]), tables([code.Pack(builder)])
    operators, ports = (
        tables([operator.Pack(builder)] * count),
        builder.CreateNumpyVector(np.int32([0])),
    )
    schema.SubGraphStart(builder)
    schema.SubGraphAddTensors(builder, tensors)
    schema.SubGraphAddOperators(builder, operators)
    schema.SubGraphAddInputs(builder, ports)
    schema.SubGraphAddOutputs(builder, ports)
    graphs = tables([schema.SubGraphEnd(builder)])
    schema.ModelStart(builder)
    schema.ModelAddVersion(builder, 3)
    schema.ModelAddOperatorCodes(builder, codes)
    schema.ModelAddSubgraphs(builder, graphs)
    builder.Finish(schema.ModelEnd(builder), b"TFL3")
    path.write_bytes(builder.Output())


@file_case("tflite", NODES)
def repeated_operator(path):
    write_repeated_operator(path, 200_001, "x")


@file_case("tflite", UNPACKING)
def shared_name(path):
    write_repeated_operator(path, 100_000, "x" * 100_000)


def write_array_header(path, shape):
    with path.open("wb") as file:
        np.lib.format.write_array_header_2_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": shape}
        )
    return ["run", INT8_MODEL, "--input", path]


@file_case("npy", RANK)
def array_rank(path):
    return write_array_header(path, (1,) * 9)


@file_case("npy", TENSOR)
def large_array(path):
    return write_array_header(path, (2**20, 2**20))


@file_case("npy", "the limit is 64.0 KiB. Save a plain")
def header(path):
    return write_array_header(path, (1,) * 100_000)


def as_input(path, contents, size=None):
    with path.open("wb") as file:
        file.write(contents)
        file.truncate(size)
    return ["run", INT8_MODEL, "--input", path]


@file_case("png", "the limit is 67,108,864 in all. Scale it down")
def pixels(path):
    header = b"IHDR" + struct.pack(">IIB4x", 60_000, 60_000, 8)
    chunk = struct.pack(">I17sI", 13, header, zlib.crc32(header))
    return as_input(path, b"\x89PNG\r\n\x1a\n" + chunk + b"\0\0\0\1IDAT\0")


@file_case("jpg", "the limit is 67,108,864 in all. Scale it down")
def photo(path):
    Image.new("L", (9, 9)).save(path)
    return as_input(path, path.read_bytes().replace(b"\0\x09\0\x09", b"\xf0\0\xf0\0"))


@file_case("wav", "134,217,728 samples, which is the limit. Cut it")
def recording(path):
    start = write_wav(path, [0], bits=8).read_bytes()[:40]
    return as_input(path, start + struct.pack("<I", 200 << 20), 201 << 20)


@file_case("csv", "256.0 MiB, which is the limit. Keep fewer")
def table(path):
    return as_input(path, b"1,2\n", 300 << 20)


@file_case("csv", "67,108,864 cells, which is the limit. Keep fewer")
def cells(path):
    return as_input(path, b"a," * 10_000 + b"a\n" + b"1,2\n" * 10_000)


@file_case("npz", "the limit is 1,000. Stack")
def archive_entries(path):
    np.savez(path, *range(1001))
    return ["run", INT8_MODEL, "--input", path]


@file_case("npz", "1.0 GiB, which is the limit. Save fewer")
def unpacked_array(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", bytes(1000))
        archive.getinfo("x.npy").file_size = 2**31 - 9
    return ["run", INT8_MODEL, "--input", path]


@file_case("wav", "134,217,728 numbers, which is the limit. Take fewer")
def windows(path):
    flags = ["--input", write_wav(path, np.zeros(10**5)), "--hop", "1"]
    return ["run", ROOT / "examples/wake_word.pt2", *flags]


@file_case("run", "nests more than 64 deep, which is the limit. Record")
def nested_manifest(path):
    path.mkdir()
    (path / "run.json").write_text("[" * 2**25)
    return ["diff", path, path]


@file_case("run", "the limit is 4.0 GiB. Record")
def large_log(path):
    path.mkdir()
    with (path / "stdout").open("wb") as file:
        file.truncate(5 << 30)
    return ["diff", path, path]


@file_case("txt", "may hold 256 MiB, which is the limit. Keep only")
def board_log(path):
    with path.open("wb") as file:
        file.truncate(300 << 20)
    return ["bench", "--from-log", path]


@file_case("pipe", "at most 256 MiB. Save it as a file")
def endless(path):
    path.symlink_to("/dev/zero")
