"""All that knows PyTorch. It is never imported here: whoever holds its objects has done so."""

import inspect
import io
import sys
from collections.abc import Mapping
from typing import Any

import numpy


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_module(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def is_program(value: object) -> bool:
    export = sys.modules.get("torch.export")
    return export is not None and isinstance(value, export.ExportedProgram)


def as_array(tensor: Any) -> Any:
    lacks_numpy_type = tensor.dtype == sys.modules["torch"].bfloat16
    return (tensor.float() if lacks_numpy_type else tensor).numpy(force=True)


def export(module: Any, example_inputs: object) -> Any:
    torch = sys.modules["torch"]
    if not isinstance(example_inputs, Mapping):
        values = example_inputs if isinstance(example_inputs, tuple | list) else [example_inputs]
        return torch.export.export(module, _as_distinct_tensors(tuple(values)))

    # The model's inputs take the order of the keywords, which should be that of `forward`.
    parameters = inspect.signature(module.forward).parameters
    ordered = {name: example_inputs[name] for name in parameters if name in example_inputs}
    return torch.export.export(module, (), _as_distinct_tensors({**ordered, **example_inputs}))


def _as_distinct_tensors(arguments: Any) -> Any:
    """Copies each, since `torch.export` takes one tensor that is given twice for one input."""
    torch = sys.modules["torch"]

    def copied(value: Any) -> Any:
        if isinstance(value, numpy.ndarray):
            tensor = torch.tensor(value.copy())
            return tensor.float() if tensor.is_floating_point() else tensor
        return value.detach().clone() if is_tensor(value) else value

    return torch.utils._pytree.tree_map(copied, arguments)


def serialize(program: Any) -> bytes:
    file = io.BytesIO()
    sys.modules["torch"].export.save(program, file)
    return file.getvalue()


def name_of(program: Any) -> str:
    """That of the class that was exported, which heads each operator's stack of modules."""
    for node in program.graph.nodes:
        for _, class_name in node.meta.get("nn_module_stack", {}).values():
            return str(class_name).rpartition(".")[2]
    return type(program).__name__
