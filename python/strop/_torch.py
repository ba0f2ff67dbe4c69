"""All that knows PyTorch. It is never imported here: whoever holds its objects has done so."""

import io
import sys
from typing import Any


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

    def as_argument(value: Any) -> Any:
        is_array = hasattr(value, "__array__") and not is_tensor(value)
        return torch.tensor(value) if is_array else value

    if isinstance(example_inputs, dict):
        named = {name: as_argument(value) for name, value in example_inputs.items()}
        return torch.export.export(module, (), named)
    values = example_inputs if isinstance(example_inputs, tuple | list) else [example_inputs]
    return torch.export.export(module, tuple(map(as_argument, values)))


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
