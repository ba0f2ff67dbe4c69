"""Each runtime of the host benchmark, behind one interface and with its default settings.

As a program, `host_runtimes.py RUNTIME MODEL` runs one inference, which is how a start is timed.
"""

import ctypes
import functools
import sys
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from host_models import MODELS, Model
from places import STROP


@dataclass(frozen=True)
class Runner:
    run: Callable[[], Any]
    """One inference on the model's inputs. This is all that is timed."""
    outputs: Callable[[Any], Sequence[Any]]
    """From what `run` returned."""
    activate: Callable[[], Any] = lambda: None
    """Sets what the runtime keeps for the whole process."""


class Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("bytes", ctypes.c_size_t))


class Pin(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("sizes", ctypes.POINTER(ctypes.c_int64)),
        ("rank", ctypes.c_size_t),
    )


def strop(model: Model, path: Path, threads: int, bfloat16: bool = False) -> Runner:
    library = ctypes.CDLL(str(STROP.with_name("libbench_host_session.so")))
    library.open_session.restype = ctypes.c_void_p
    outputs = [np.zeros_like(array) for array in model.load("output")]
    arrays = model.load("input") + outputs
    buffers = (Buffer * len(arrays))(*(Buffer(a.ctypes.data, a.nbytes) for a in arrays))
    pins = (Pin * (len(model.shapes) + 1))()
    for index, (name, sizes) in enumerate(model.shapes.items()):
        pins[index] = Pin(name.encode(), (ctypes.c_int64 * len(sizes))(*sizes), len(sizes))
    address = library.open_session(
        bytes(path), threads, ctypes.c_bool(bfloat16), pins, buffers, ctypes.c_size_t(len(arrays))
    )
    if not address:
        sys.exit(f"strop cannot run {path}")
    session = ctypes.c_void_p(address)
    # Through `arrays`, the runner keeps the buffers alive.
    runner = Runner(
        functools.partial(library.run_session, session), lambda _: arrays[-len(outputs) :]
    )
    weakref.finalize(runner, library.close_session, session)
    return runner


def onnxruntime(model: Model, path: Path, threads: int) -> Runner:
    from onnxruntime import InferenceSession, SessionOptions

    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [value.name for value in session.get_inputs()]
    feed = dict(zip(names, model.load("input"), strict=True))
    return Runner(functools.partial(session.run, None, feed), list)


def openvino(model: Model, path: Path, threads: int, precision: str = "f32") -> Runner:
    """Left to itself it takes bfloat16 where the CPU has that. Its inputs are set once, and its
    outputs not copied."""
    from openvino import Core, Tensor

    core = Core()
    network = core.read_model(path)
    if model.shapes:
        network.reshape(model.shapes)
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": precision}
    # Pinning would also bind this thread, which the other runtimes share.
    settings |= {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
    request = core.compile_model(network, "CPU", settings).create_infer_request()
    for index, array in enumerate(model.load("input")):
        request.set_input_tensor(index, Tensor(array))
    run = functools.partial(request.infer, share_outputs=True)
    return Runner(run, lambda _: [tensor.data for tensor in request.output_tensors])


def litert(model: Model, path: Path, threads: int) -> Runner:
    """Its inputs are set once and its outputs not fetched, which favours it a little."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(path), num_threads=threads)
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), model.load("input"), strict=True):
        interpreter.set_tensor(details["index"], array)
    indices = [details["index"] for details in interpreter.get_output_details()]
    return Runner(interpreter.invoke, lambda _: [interpreter.get_tensor(i) for i in indices])


def executorch(model: Model, path: Path, threads: int) -> Runner:
    import torch
    from executorch.extension.pybindings import portable_lib

    inputs = [torch.from_numpy(array) for array in model.load("input")]
    portable_lib._unsafe_reset_threadpool(threads)
    module = portable_lib._load_for_executorch(str(path))
    return Runner(functools.partial(module.forward, inputs), list)


@functools.lru_cache(maxsize=1)
def eager_module(path: Path) -> Any:
    import torch

    return torch.export.load(path).module()


def pytorch(model: Model, path: Path, threads: int) -> Runner:
    import torch

    inputs = [torch.from_numpy(array) for array in model.load("input")]
    run = torch.inference_mode()(functools.partial(eager_module(path), *inputs))
    return Runner(run, lambda output: [output], lambda: torch.set_num_threads(threads))


def pytorch_in_bfloat16(model: Model, path: Path, threads: int) -> Runner:
    """Its weights and all its tensors are bfloat16, and images have their channels last."""
    import torch

    def narrow(value: Any) -> Any:
        layout = torch.channels_last if model.load("input")[0].ndim == 4 else torch.preserve_format
        return value.to(dtype=torch.bfloat16, memory_format=layout)

    inputs = [narrow(torch.from_numpy(array)) for array in model.load("input")]
    module = narrow(torch.export.load(path).module())
    run = torch.inference_mode()(functools.partial(module, *inputs))
    return Runner(run, lambda output: [output.float()], lambda: torch.set_num_threads(threads))


RUNTIMES: dict[str, Callable[[Model, Path, int], Runner]] = {
    "strop": strop,
    "onnxruntime": onnxruntime,
    "OpenVINO": openvino,
    "LiteRT": litert,
    "ExecuTorch": executorch,
    "PyTorch": pytorch,
}
BFLOAT16_RUNTIMES: dict[str, Callable[[Model, Path, int], Runner]] = {
    "strop": functools.partial(strop, bfloat16=True),
    "OpenVINO": functools.partial(openvino, precision="bf16"),
    "PyTorch": pytorch_in_bfloat16,
}


def runtimes_of(model: Model, bfloat16: bool) -> list[str]:
    return list(BFLOAT16_RUNTIMES if bfloat16 else model.files)


def open_runner(runtime: str, model: Model, threads: int, bfloat16: bool = False) -> Runner:
    runtimes = BFLOAT16_RUNTIMES if bfloat16 else RUNTIMES
    return runtimes[runtime](model, model.files[runtime], threads)


if __name__ == "__main__":
    open_runner(sys.argv[1], MODELS[sys.argv[2]], 1).run()
