"""Files and folders in place of arrays, and the options that say how to read them."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from os import PathLike, fspath
from typing import Literal, TypeAlias, TypedDict

import numpy

from strop._arrays import Array, TensorInfo, as_array, in_input_order
from strop._calibration import stack_samples

Source: TypeAlias = Array | str


class DataOptions(TypedDict, total=False):
    """Each means what the command line's option of that name does."""

    range: tuple[float, float] | Literal["raw"] | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    numbers: Literal["real", "stored"] | None
    layout: Literal["channels-first", "channels-last"] | None
    channels: Literal["rgb", "bgr", "mix"] | int | Sequence[int] | None
    resize: Literal["stretch", "crop", "pad"] | int | None
    interpolation: Literal["bilinear", "bicubic", "nearest"] | None
    hop: int | None
    remainder: Literal["drop", "pad"] | None
    sample_rate: float | None
    columns: str | Sequence[str | int] | None
    drop_columns: str | Sequence[str | int] | None
    rows: Literal["samples", "steps"] | None
    header: bool | None
    decimal: Literal["point", "comma"] | None
    label_column: str | int | None
    classes: str | PathLike[str] | Sequence[str] | None


def _as_text(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str | PathLike):
        return str(fspath(value))
    if isinstance(value, Real):
        return str(value)
    if isinstance(value, Sequence | numpy.ndarray) and not isinstance(value, bytes):
        return ",".join(_as_text(name, item).replace(",", "\\,") for item in value)
    raise TypeError(f"{name} must be a number, a string or a list of them, not {value!r:.80}")


def data_flags(options: Mapping[str, object]) -> dict[str, str]:
    """The options as the command line spells them."""
    for name in options:
        if name not in DataOptions.__annotations__:
            raise TypeError(f"got an unexpected keyword argument '{name}'")
    return {
        "--" + name.replace("_", "-"): _as_text(name, value)
        for name, value in options.items()
        if value is not None
    }


def is_path(value: object) -> bool:
    return isinstance(value, str | PathLike)


def _as_source(value: object) -> Source:
    return str(fspath(value)) if isinstance(value, str | PathLike) else as_array(value)


def call_sources(values: Sequence[object], inputs: Sequence[TensorInfo]) -> list[Source]:
    """An array or a path for each input, from values in order or from one mapping by name."""
    return [_as_source(value) for value in in_input_order(values, inputs)]


def one_sample(sample: object, inputs: Sequence[TensorInfo]) -> list[Source]:
    """The same from one value, which for several inputs is a tuple, a list or a mapping."""
    if sample is None:
        return []
    return call_sources(sample if isinstance(sample, tuple | list) else [sample], inputs)


def all_samples(samples: object, inputs: Sequence[TensorInfo], has_hop: bool) -> list[Source]:
    """A path for each input, or a stack. With a hop, an array is one long recording."""
    parts = list(samples.values()) if isinstance(samples, Mapping) else samples
    are_paths = isinstance(parts, tuple | list) and bool(parts) and all(map(is_path, parts))
    if is_path(samples) or are_paths or (has_hop and isinstance(samples, numpy.ndarray)):
        return one_sample(samples, inputs)
    if not isinstance(samples, Iterable):
        raise TypeError(f"samples must be a path or an iterable of inputs, not {samples!r:.80}")
    return list(stack_samples(samples, inputs))


def label_source(labels: object) -> Source | list[str] | None:
    """A path, an array of numbers, or a name for each sample."""
    if labels is None:
        return None
    source = _as_source(labels)
    if isinstance(source, str) or source.ndim != 1 or source.dtype.kind not in "UO":
        return source
    return [str(label) for label in source]
