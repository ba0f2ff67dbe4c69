"""The command line's options, as Python spells them."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypeAlias

Path: TypeAlias = str | PathLike[str]
Goal: TypeAlias = Literal["balanced", "speed", "ram", "flash"]
IoType: TypeAlias = Literal["int8", "float"]
Size: TypeAlias = int | str
Preferences: TypeAlias = str | Sequence[str]


def size_text(size: Size | None) -> str:
    return "" if size is None else str(size)


def preference_list(prefer: Preferences) -> list[str]:
    return [prefer] if isinstance(prefer, str) else list(prefer)
