"""From what users hold to the arrays that the core takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy
from numpy.typing import ArrayLike, NDArray

from strop import _core, _torch

Array: TypeAlias = NDArray[Any]
Input: TypeAlias = ArrayLike | Mapping[str, ArrayLike]


@dataclass(frozen=True)
class TensorInfo:
    """An input or an output. If it is quantized, real = scale * (stored - zero_point)."""

    name: str
    shape: tuple[int, ...]
    dtype: numpy.dtype[Any]
    scale: float | None
    zero_point: int | None
    # A TFLite input that a signature names also answers to the name of its tensor.
    _tensor: str | None = field(default=None, repr=False, compare=False)


def tensor_infos(
    descriptions: Iterable[tuple[Any, ...]], names_by_tensor: Mapping[str, str] | None = None
) -> tuple[TensorInfo, ...]:
    tensors = {name: tensor for tensor, name in (names_by_tensor or {}).items()}
    return tuple(
        TensorInfo(name, tuple(shape), numpy.dtype(dtype), scale, zero_point, tensors.get(name))
        for name, shape, dtype, scale, zero_point in descriptions
    )


def as_array(value: object) -> Array:
    if not isinstance(value, numpy.ndarray) and _torch.is_tensor(value):
        value = _torch.as_array(value)
    return numpy.asarray(value, order="C")


def in_input_order(values: Sequence[object], inputs: Sequence[TensorInfo]) -> Sequence[object]:
    if len(values) == 1 and isinstance(named := values[0], Mapping):
        names = [info.name for info in inputs]
        keys = [info._tensor if info._tensor in named else info.name for info in inputs]
        if set(named) != set(keys):
            raise _core.Error(f"the model's inputs are {names}, but got {list(named)}")
        return [named[key] for key in keys]
    return values


def call_arrays(values: Sequence[object], inputs: Sequence[TensorInfo]) -> list[Array]:
    """One call's arrays, from values in the model's order or from one mapping by name."""
    return [as_array(value) for value in in_input_order(values, inputs)]


def sample_arrays(sample: object, inputs: Sequence[TensorInfo]) -> list[Array]:
    """The same from one value, which for several inputs is a tuple, a list or a mapping."""
    return call_arrays(sample if isinstance(sample, tuple | list) else [sample], inputs)
