from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Array: TypeAlias = NDArray[Any]
_Sources: TypeAlias = list[_Array | str]
_Flags: TypeAlias = dict[str, str]
Description: TypeAlias = tuple[str, list[int], str, float | None, int | None]
Outcome: TypeAlias = tuple[bool, str, str, str | None]

VERSION: str
MAX_TENSOR_BYTES: int

class Error(Exception): ...

class Model:
    @property
    def name(self) -> str: ...
    def inputs(self) -> list[Description]: ...
    def sample_inputs(self) -> list[Description]: ...
    def stream(self) -> tuple[int, int, int | None, int, int, tuple[int, ...]] | None: ...
    def inputs_by_tensor(self) -> dict[str, str]: ...
    def outputs(self) -> list[Description]: ...
    def classes(self) -> dict[str, list[str]]: ...
    def quantize(
        self,
        samples: _Sources,
        data: _Flags,
        min_snr: float | None,
        activations: str,
        weights: str,
        layers: list[str],
        recipe: str,
        targets: list[str],
        settings: Settings,
        /,
    ) -> Model: ...
    def save_recipe(self, source: str, path: str, /) -> None: ...

class Session:
    def run(self, inputs: list[_Array], /) -> tuple[_Array, ...]: ...
    def reset(self) -> None: ...

class Settings:
    def __init__(
        self,
        optimize: str = ...,
        io: str = ...,
        channels_last: bool = ...,
        max_ram: str = ...,
        max_flash: str = ...,
        max_ms: float | None = ...,
        clock_mhz: float | None = ...,
        threads: int = ...,
        prefer: Sequence[str] = ...,
        force: bool = ...,
        tune: bool = ...,
        precision: str = ...,
        stepwise: bool = ...,
        separate_io: bool = ...,
        separate_state: bool = ...,
        fast_ram: str = ...,
        weights_sections: Sequence[str] = ...,
        sample_rate: float | None = ...,
        period_ms: float | None = ...,
        max_share: float | None = ...,
    ) -> None: ...

def main(arguments: list[bytes], /) -> int: ...
def load(
    name: _Path,
    contents: bytes | None,
    shapes: dict[str, list[int]],
    constants: dict[str, _Array],
    signature: str,
    outputs: list[str],
    states: dict[str, str],
    stream: int | None,
    time_axis: int | None,
    cache: _Path,
    /,
) -> Model: ...
def advice_to_transpose(array: Sequence[int], wanted: Sequence[int], /) -> str | None: ...
def make_session(model: Model, settings: Settings, /) -> Session: ...
def run(
    model: Model, target: str, inputs: _Sources, data: _Flags, frames: bool, /
) -> tuple[_Array, ...]: ...
def bench(
    model: Model,
    source: _Path,
    targets: Sequence[str],
    settings: Settings,
    inputs: _Sources,
    data: _Flags,
    json: _Path | None,
    html: _Path | None,
    etdump: _Path | None,
    trace: _Path | None,
    record: _Path | None,
) -> Outcome: ...
def eval(
    model: Model,
    source: _Path,
    target: str,
    settings: Settings,
    samples: _Sources,
    data: _Flags,
    labels: _Array | str | list[str] | None,
    output: str,
    min_accuracy: float | None,
    min_agreement: float | None,
    json: _Path | None,
    html: _Path | None,
    record: _Path | None,
) -> Outcome: ...
def compile(
    model: Model,
    target: str,
    directory: _Path,
    name: str,
    package: str,
    with_benchmark: bool,
    verifies: bool,
    inputs: _Sources,
    data: _Flags,
    settings: Settings,
    /,
) -> Outcome: ...
def convert(
    model: Model, source: _Path, output: _Path, npu: str, settings: Settings, /
) -> Outcome: ...
def diff(
    before: _Path, after: _Path, exact: bool, hide_environment: bool, show_patch: bool, /
) -> Outcome: ...
def quantization(model: Model, /) -> Outcome | None: ...
