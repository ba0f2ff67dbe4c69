"""The fuzzers' first inputs: the examples, and what the other tests build."""

import io
import json
import math
import re
import warnings
import zipfile

import numpy as np
import onnx
import torch
import torch.ao.quantization.fx._decomposed
from formats.onnx import classical_nodes, test_node_cases
from formats.onnx import test_control_flow as onnx_control_flow
from formats.onnx.test_files import model_of, random
from formats.pt2 import test_files, test_mutation, test_quantized
from formats.pt2.families import FAMILIES
from formats.tflite import sound_models, test_as_found, test_builtins
from formats.tflite import test_control_flow as tflite_control_flow
from fuzz.data_seeds import DATA_SEEDS
from mcu.test_self_test import MAIN, run_self_test
from reference.random_layers import KINDS, Layers
from testing import runs
from testing.command import ROOT
from testing.examples import INT8_MODEL, TORCH_MODEL
from testing.pytorch import Function, export
from testing.tflite_builder import Model, options, schema

LARGEST_SEED = 8000


def bundle(members):
    """As bundle.h reads it."""
    return b"".join(b"\n@@ %s\n%s" % (name.encode(), data) for name, data in members.items())


def tflite_seeds(folder, _strop):

    def saved(model):
        return model.save(folder / "seed.tflite").read_bytes()

    yield INT8_MODEL.read_bytes()
    yield saved(test_as_found.sparse_model()[0])
    yield saved(variables_model())
    for make in tflite_control_flow.MODELS:
        yield saved(make())
    yield saved(tflite_control_flow.list_model())
    for kind in sound_models.KINDS:
        yield saved(sound_models.model_of([kind], np.random.default_rng(0)))
    for case in test_builtins.CASES:
        yield saved(test_builtins.model_of(*case.values))
    for dtype, kinds in KINDS.items():
        for add_layer in kinds.values():
            for seed in range(4):
                model = Model()
                add_layer(Layers(model, np.random.default_rng(seed), dtype))
                if len(contents := saved(model)) <= LARGEST_SEED:
                    yield contents


def variables_model():

    model = Model()
    handle = model.tensor((), np.int32)
    model.stored(handle).type = schema.TensorType.RESOURCE
    model.add("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
    model.add("VAR_HANDLE", [], handle, options("VarHandle", sharedName="sum"))
    old = model.add("READ_VARIABLE", [handle], model.tensor((4,), np.float32))
    new = model.add("ADD", [old, model.input((4,), np.float32)], model.output((4,), np.float32))
    model.add("ASSIGN_VARIABLE", [handle, new], [])
    with model.subgraph():
        model.add("VAR_HANDLE", [], handle, options("VarHandle", sharedName="sum"))
        model.add("ASSIGN_VARIABLE", [handle, model.constant(np.ones(4, np.float32))], [])
    return model


def onnx_seeds(_folder, _strop):

    yield from map(onnx.ModelProto.SerializeToString, onnx_networks())
    yield model_with_external_data().SerializeToString()
    yield from (make().SerializeToString() for make in onnx_control_flow.MODELS)
    for draw in classical_nodes.KINDS:
        for seed in range(8):
            model, _ = draw(np.random.default_rng(seed))
            if model.ByteSize() <= LARGEST_SEED:
                yield model.SerializeToString()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = test_node_cases.collect_testcases(None)
    for case in cases:
        model = onnx.ModelProto.FromString(case.model.SerializeToString())
        structural = set(test_node_cases.structural_inputs(model))
        # As in a real model, only the first input comes at run time.
        for index, value in enumerate(case.data_sets[0][0]):
            array, name = test_node_cases.as_array(value), model.graph.input[index].name
            if test_node_cases.fits_npy(array) and (index > 0 or name in structural):
                model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        if "expanded" not in case.name and model.ByteSize() <= LARGEST_SEED:
            yield model.SerializeToString()


def model_with_external_data():
    model = model_of("(float[4] x) => (float[4] y) { y = Add(x, w) }", w=random(4))
    [weights] = model.graph.initializer
    onnx.external_data_helper.set_external_data(weights, "gestures_input.npy", 128, 16)
    weights.ClearField("raw_data")
    return model


def onnx_networks():
    """Layers in a row, for the passes that fuse them."""

    layers = """
        padded = Pad({x}, pads)
        a = Conv<strides=[1,1], dilations=[1,1], pads=[0,0,0,0], group=1>(padded, {w}, b)
        n = BatchNormalization(a, b, b, b, positive)
        r = Relu(n)
        t = ConvTranspose<strides=[2,2], group=4>(r, d)
        p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(t)
        s = Add(p, r)
        f = Flatten(s)
        y = MatMul(f, m)"""
    quantizers = """
        q = QuantizeLinear(x, scale, zero)
        dq = DequantizeLinear(q, scale, zero)
        dw = DequantizeLinear<axis=0>(w8, positive)"""
    constants = {
        "pads": np.int64([0, 0, 1, 1, 0, 0, 1, 1]),
        "w": random(4, 2, 3, 3),
        "w8": (40 * random(4, 2, 3, 3)).astype(np.int8),
        "b": random(4),
        "positive": np.abs(random(4)),
        "d": random(4, 1, 2, 2),
        "m": random(36, 2),
        "scale": np.float32(0.05),
        "zero": np.int8(3),
    }
    requantized = layers.replace(
        "n = BatchNormalization(a, b, b, b, positive)",
        "qa = QuantizeLinear(a, scale, zero) n = DequantizeLinear(qa, scale, zero)",
    )
    for body in (layers.format(x="x", w="w"), quantizers + requantized.format(x="dq", w="dw")):
        yield model_of(f"(float[1,2,3,3] x) => (float[1,2] y) {{{body}}}", **constants)


def tensor_names(tree):
    """And those of sizes."""
    if isinstance(tree, dict):
        is_name = set(tree) in ({"name"}, {"as_name"})
        yield from tree.values() if is_name else tensor_names(list(tree.values()))
    elif isinstance(tree, list):
        for item in tree:
            yield from tensor_names(item)


def program_for(program, outputs, is_loose):
    """The part of a program that `outputs` need. A loose one lets its nodes give any sizes."""
    module = program["graph_module"]
    needed, nodes = set(tensor_names(outputs)), []
    for node in reversed(module["graph"]["nodes"]):
        is_in_place = node["target"].rpartition(".")[0].endswith("_")
        if needed & set(tensor_names(node["outputs"])) or (is_in_place and len(outputs) > 1):
            needed |= set(tensor_names(node))
            nodes.insert(0, node | {"metadata": {}})
    inputs = [s for s in module["signature"]["input_specs"] if needed & set(tensor_names(s))]
    tensors = {k: v for k, v in module["graph"]["tensor_values"].items() if k in needed}
    for name in tensor_names(inputs):  # As `--shape` would pin them.
        sizes = [size.get("as_expr", {"hint": size})["hint"] for size in tensors[name]["sizes"]]
        tensors[name] = tensors[name] | {"sizes": sizes}
    any_size = {"as_expr": {"expr_str": "s", "hint": None}}
    for name in set(tensors) - set(tensor_names(inputs)) if is_loose else ():
        tensors[name] = tensors[name] | {"sizes": [any_size] * len(tensors[name]["sizes"])}
    return {
        "schema_version": program["schema_version"],
        "range_constraints": program["range_constraints"],
        "graph_module": {
            "graph": {"inputs": [], "outputs": [], "nodes": nodes, "tensor_values": tensors},
            "signature": {"input_specs": inputs, "output_specs": outputs},
        },
    }


def pt2_bundles(path, is_split):
    """The archive's entries, cut down to all its outputs, or to each in turn."""

    def compact(tree):
        return json.dumps(tree, separators=(",", ":")).encode()

    with zipfile.ZipFile(path) as archive:
        entries = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    program = json.loads(entries["models/model.json"])
    outputs = program["graph_module"]["signature"]["output_specs"]
    for kept in [[output] for output in outputs] if is_split else [outputs]:
        part = compact(program_for(program, kept, is_split))
        members = {"models/model.json": part}
        for kind in ("weights", "constants"):
            name = f"data/{kind}/model_{kind}_config.json"
            config = json.loads(entries[name])["config"]
            config = {path: entry for path, entry in config.items() if compact(path) in part}
            members[name] = compact({"config": config})
            for stored in (f"data/{kind}/{entry['path_name']}" for entry in config.values()):
                members[stored] = entries[stored]
        yield {f"m/{name}": data for name, data in members.items()}


def size_arithmetic(_, x):
    rows, columns = x.shape
    kept = x[: max(rows // 2, 1), : columns - columns % 3].reshape(-1)
    return kept * math.trunc(columns / 2) + torch.sym_float(-(rows**2) + x.numel())


def integer_layer(layers, x):
    def rounded(y):
        scale = (0.05, 3, -128, 127, torch.int8)
        return quantized.dequantize_per_tensor(quantized.quantize_per_tensor(y, *scale), *scale)

    quantized = torch.ops.quantized_decomposed
    scales = (torch.tensor([0.01, 0.02]), torch.tensor([0, 0]), 0, -127, 127, torch.int8)
    stored = quantized.quantize_per_channel(layers.conv.weight, *scales)
    weights = quantized.dequantize_per_channel(stored, *scales)
    return rounded(torch.conv1d(rounded(x), weights, layers.conv.bias).relu())


def pt2_seeds(folder, _strop):

    def exported(model, inputs, is_split=False, **options):
        return pt2_bundles(export(model.eval(), inputs, folder / "seed.pt2", **options), is_split)

    torch.manual_seed(0)
    yield from map(bundle, pt2_bundles(TORCH_MODEL, is_split=False))
    for family in FAMILIES:
        yield from map(bundle, exported(*family(), is_split=True))
    fake_quantization = Function(test_quantized.fake_quantization)
    yield from map(bundle, exported(fake_quantization, [torch.randn(2, 5)], is_split=True))
    yield from map(bundle, exported(Function(test_mutation.writes), [torch.randn(2, 4, 6)]))
    yield from map(bundle, exported(test_mutation.Streaming(), [torch.randn(1, 2, 2)]))
    layer = Function(integer_layer, conv=torch.nn.Conv1d(2, 2, 3))
    yield from map(bundle, exported(layer, [torch.randn(1, 2, 6)], is_split=True))
    dynamic = {"inputs": (dict.fromkeys([0, 1], torch.export.Dim.AUTO),)}
    sized = Function(size_arithmetic)
    yield from map(bundle, exported(sized, [torch.randn(6, 8)], dynamic_shapes=dynamic))

    [members] = exported(test_files.Stored(), [torch.randn(3, 4)])
    yield bundle(members)
    for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(packed := io.BytesIO(), "w", compression) as archive:
            for name, data in members.items():
                archive.writestr(zipfile.ZipInfo(name), data, compression)
        yield packed.getvalue()


def npy_seeds(_folder, _strop):
    yield (ROOT / "examples/gestures_input.npy").read_bytes()
    for code in ["<f4", ">f4", "i1", "u1", "<i2", ">i4", "<i8", "?", "<f2", ">f8", "<u2", "<u8"]:
        for version, order in (((1, 0), "C"), ((1, 0), "F"), ((2, 0), "C")):
            array = np.arange(6).reshape(1, 2, 3).astype(code, order=order)
            np.lib.format.write_array(file := io.BytesIO(), array, version)
            yield file.getvalue()


PTXAS = """ptxas info    : 3 bytes gmem
ptxas         .     24 bytes stack frame, 8 bytes spill stores, 4 bytes spill loads
ptxas info    : Used 40 registers, used 1 barriers, 16 bytes smem, 8 bytes cmem[2]
Launch Parameters: BlockDim.x = 32, BlockDim.y = 2, BlockDim.z = -1, GridDim.x = 8, \
GridDim.y = -1, GridDim.z = -1, Smem Size = 512
"""


def logs_around(first, second):
    """For each type of command, a log in which two tests print these."""
    yield "GOOGLETEST", runs.gtest_log({"A.B": first, "Some/C.D/3": second}, ["Some/C.D/3"])
    yield (
        "GOOGLEBENCH",
        f"Benchmark  Time  CPU  Iterations\n{first}sum/8  10.0 us  1.5 ms  2007 bytes=1G/s\n"
        f"{second}sum/8  30.0 us  1 s  9\nsum/8_mean  20.0 us  1 ns  2\n"
        "sum/8_cv  70.7 %  0.00 %  2\nbroken  ERROR OCCURRED: 'no memory'\n",
    )
    yield (
        "PYTEST",
        f"=== test session starts ===\n[2024-10-23 02:00:20] t.py::C::one[a b] {first}PASSED\n"
        f"t.py::two {second}FAILED [ 66%]\nt.py::three SKIPPED (needs [2] GPUs)\n"
        "=== short test summary info ===\n=== 1 passed, 1 failed in 0.10s ===\n",
    )
    yield "UNKNOWN", first + second


def log_seeds(folder, strop):

    run = runs.Run(folder / "run")
    for _, log in logs_around(run.compile("", ptx="") + PTXAS, run.compile("")):
        yield log.encode()
        yield f"\x1b[1;32m{log}".replace("\n", "\r\n").encode("utf-16")
    flags = ["--target", "cortex-m0plus", "--name", "net", "--with-benchmark", "-o", folder]
    strop("compile", INT8_MODEL, *flags)
    board_log = run_self_test(folder, MAIN).stdout
    yield board_log.encode()
    yield re.sub(
        r"format=\d+", "format=1", board_log
    ).encode()  # Which has no checksum to get past.


def files_below(folder, side):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {f"{side}/{path.relative_to(folder)}": path.read_bytes() for path in files}


def nvfuser_run(folder, index, is_changed):
    run = runs.Run(folder)
    ptx = "  .reg .b32 %r<4>;\n$L__BB0_1:\n  add.s32 %r1, %r2, 4; // sum\n  bra $L__BB0_1;"
    first = run.compile(runs.kernel(first=3 + is_changed), ptx=ptx) + PTXAS
    second = run.compile(
        runs.kernel("+-"[is_changed], 4 + is_changed),
        registers=32 + is_changed,
        ptx=ptx.replace("add", "sub") if is_changed else ptx,
        preamble=runs.PREAMBLE * (1 + (is_changed and index == 0)),
    )
    if is_changed:
        second += run.compile("  __syncthreads();\n", index_type="int64_t")
    command_type, log = list(logs_around(first, second))[index]
    notes = {"env": f"A={is_changed}\nAPI_TOKEN=hunter2\n", "gpu_names": "A100\n", "stderr": "no\n"}
    return run.finish(log, command_type, **notes)


def run_seeds(folder, strop):
    for index in range(4):
        suite = "/suite" if index == 3 else ""
        before, after = (nvfuser_run(folder / f"{index}{n}", index, n) for n in (False, True))
        yield bundle(files_below(before, f"a{suite}") | files_below(after, f"b{suite}"))

    for target in ("host", "cortex-m4"):
        members = {}
        for side, width in (("a", 4), ("b", 8)):
            model = Model()
            x = model.input((1, width), np.int8, 0.1)
            y = model.add("ADD", [x, x], model.tensor(x.shape, np.int8, 0.2), options("Add"))
            model.add("TANH", [y], model.output(x.shape, np.int8, 2**-7))
            record = folder / f"{target}_{side}"
            path = model.save(folder / "model.tflite")
            strop("bench", path, "--target", target, "--record", record)
            members |= files_below(record, side) | {f"{side}/env": b"LANG=C\n"}
        yield bundle(members)


SEEDS = {
    "tflite": tflite_seeds,
    "pt2": pt2_seeds,
    "onnx": onnx_seeds,
    "npy": npy_seeds,
    **DATA_SEEDS,
    "logs": log_seeds,
    "runs": run_seeds,
}
