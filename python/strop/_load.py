import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from strop import _core, _torch
from strop._arrays import as_array
from strop._model import Model
from strop._options import Path, as_shape, as_text, optional_integer

if TYPE_CHECKING:
    import torch

    TorchModel: TypeAlias = torch.export.ExportedProgram | torch.nn.Module
else:
    TorchModel = Any


def load(
    source: Path | bytes | TorchModel,
    example_inputs: object = None,
    *,
    shapes: Mapping[str, Sequence[int]] | None = None,
    constants: Mapping[str, ArrayLike] | None = None,
    signature: str | None = None,
    outputs: str | Sequence[str] | None = None,
    states: Mapping[str, str] | None = None,
    stream: int | None = None,
    time_axis: int | None = None,
    cache: Path | None = None,
) -> Model:
    """Reads and optimizes a model, or raises `Error` with every operator that is unsupported.

    Args:
        source: A `.pt2`, TFLite or ONNX file, by its path or its bytes; a program from
            `torch.export`; or a module.
        example_inputs: What to export a module with: a tensor, a tuple of positional arguments,
            or a dictionary of keyword arguments. Those that are no tensors become constants.
        shapes: Pins dynamic inputs, by name.
        constants: Makes inputs constants, by name.
        signature: Picks one of a TFLite file's signatures. Only a file with several needs it.
        outputs: Cuts the model at these tensors or layers, which become its outputs.
        states: From an input's name to that of the output to feed back to it. Each pair becomes a
            state that starts at zero, and leaves the model's inputs and outputs.
        stream: A call takes so many new steps of the time axis, and keeps the rest as state.
        time_axis: The inputs' axis for `stream`. By default, the one along which the layers slide.
        cache: A folder that keeps the optimized model and its packed weights on the host, for the
            next start. What is stale or damaged there is made again.
    """
    name, contents = _name_and_contents(source, example_inputs)
    sizes = {
        as_text("a key of shapes", key): as_shape(f"shapes[{key!r}]", shape)
        for key, shape in (shapes or {}).items()
    }
    arrays = {
        as_text("a key of constants", key): as_array(value)
        for key, value in (constants or {}).items()
    }
    pairs = {
        as_text("a key of states", key): as_text(f"states[{key!r}]", output)
        for key, output in (states or {}).items()
    }
    source_file = os.path.realpath(name) if contents is None else ""
    key = as_text("signature", signature or "")
    cut = [outputs] if isinstance(outputs, str) else outputs or []
    names = [as_text("one of outputs", output) for output in cut]
    streaming = optional_integer("stream", stream), optional_integer("time_axis", time_axis)
    folder = "" if cache is None else os.fspath(cache)
    core = _core.load(name, contents, sizes, arrays, key, names, pairs, *streaming, folder)
    return Model(core, source_file)


def _name_and_contents(source: object, example_inputs: object) -> tuple[Path, bytes | None]:
    if _torch.is_module(source):
        if example_inputs is None:
            raise TypeError("a module needs example inputs: strop.load(module, (x,))")
        return type(source).__name__, _torch.serialize(_torch.export(source, example_inputs))
    if example_inputs is not None:
        raise TypeError("only a torch.nn.Module takes example inputs; `shapes` pins dynamic ones")
    if isinstance(source, str | os.PathLike):
        return source, None
    if isinstance(source, bytes | bytearray | memoryview):
        return "<bytes>", bytes(source)
    if _torch.is_program(source):
        return _torch.name_of(source), _torch.serialize(source)
    raise TypeError(
        f"cannot load a {type(source).__name__}. Give a path, a file's bytes, a program from "
        "torch.export, or a torch.nn.Module"
    )
