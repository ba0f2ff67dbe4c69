"""The command line's options, as Python spells them."""

import operator
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from os import PathLike, fspath
from typing import Any, Literal, TypeAlias, TypeVar

from strop import _core

Path: TypeAlias = str | PathLike[str]
Sdk: TypeAlias = Literal["arduino", "esp-idf", "zephyr"]
Goal: TypeAlias = Literal["balanced", "speed", "ram", "flash"]
IoType: TypeAlias = Literal["int8", "int16", "float"]
Precision: TypeAlias = Literal["float32", "bf16"]
Size: TypeAlias = int | str
Names: TypeAlias = str | Sequence[str]

_T = TypeVar("_T")


def _converter(kind: str, convert: Callable[[Any], _T]) -> Callable[[str, object], _T]:
    """The core's own complaint about a type would list its C++ signature."""

    def converted(name: str, value: object) -> _T:
        try:
            return convert(value)
        except (TypeError, OverflowError):
            raise TypeError(f"{name} must be {kind}, not {value!r:.80}") from None

    return converted


def _only(kind: Any, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError
    return value


def _integer(value: Any, bits: int) -> int:
    if operator.index(value).bit_length() >= bits:
        raise OverflowError
    return int(value)


def _names(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else [_only(str, name) for name in value]


def _assignments(value: Any) -> list[str]:
    return [f"{_only(str, key)}={_only(str, item)}" for key, item in _only(Mapping, value).items()]


as_text = _converter("a string", lambda value: _only(str, value))
as_names = _converter("a string or a list of strings", _names)
as_path = _converter("a path", fspath)
as_shape = _converter("a tuple of sizes", lambda value: [_integer(size, 64) for size in value])
_as_flag = _converter("True or False", bool)
_as_count = _converter("a 32-bit integer", lambda value: _integer(value, 32))
_as_number = _converter("a number", lambda value: float(_only(Real, value)))
_as_size = _converter("bytes, or a string like '64K'", lambda value: str(_only(Real | str, value)))
_as_sections = _converter("a mapping from patterns to sections", _assignments)

_CONVERTERS: dict[str, Callable[[str, object], Any]] = {
    "optimize": as_text,
    "io": as_text,
    "channels_last": _as_flag,
    "max_ram": _as_size,
    "max_flash": _as_size,
    "max_ms": _as_number,
    "clock_mhz": _as_number,
    "threads": _as_count,
    "prefer": as_names,
    "force": _as_flag,
    "tune": _as_flag,
    "precision": as_text,
    "stepwise": _as_flag,
    "separate_io": _as_flag,
    "separate_state": _as_flag,
    "fast_ram": _as_size,
    "weights_sections": _as_sections,
    "sample_rate": _as_number,
    "period_ms": _as_number,
    "max_share": _as_number,
}


def settings_of(**options: object) -> _core.Settings:
    """An option that is None keeps its default."""
    given = {name: value for name, value in options.items() if value is not None}
    return _core.Settings(**{name: _CONVERTERS[name](name, value) for name, value in given.items()})


def optional_number(name: str, value: object) -> float | None:
    return None if value is None else _as_number(name, value)


def optional_integer(name: str, value: object) -> int | None:
    return None if value is None else _as_count(name, value)


def optional_paths(**paths: object) -> dict[str, str | None]:
    return {name: None if path is None else as_path(name, path) for name, path in paths.items()}
