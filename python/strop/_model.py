from __future__ import annotations

from collections.abc import Iterable

from strop import _core
from strop._arrays import Array, Input, TensorInfo, call_arrays, sample_arrays, tensor_infos
from strop._calibration import stack_samples
from strop._options import Goal, IoType, Path, Preferences, Size, preference_list, size_text
from strop._report import Report


class Model:
    """What `load` returns. It never changes, so threads may share it.

    Keyword arguments mean what the command line's options of the same name do.

    Attributes:
        name: What messages and reports call it: the path, or the module's class.
        inputs: In the source model's order, layout and types.
        outputs: The same.
    """

    def __init__(self, core: _core.Model, source: Path) -> None:
        self.name: str = core.name
        self.inputs: tuple[TensorInfo, ...] = tensor_infos(core.inputs())
        self.outputs: tuple[TensorInfo, ...] = tensor_infos(core.outputs())
        self._core = core
        self._source = source  # The file that no output may replace, or empty.
        self._idle_sessions: list[_core.Session] = []

    def __repr__(self) -> str:
        def listed(infos: Iterable[TensorInfo]) -> str:
            return ", ".join(f"{info.name}: {info.dtype}{list(info.shape)}" for info in infos)

        return f"<strop.Model {self.name} ({listed(self.inputs)}) -> ({listed(self.outputs)})>"

    def run(self, *inputs: Input, target: str = "host", frames: bool = False) -> tuple[Array, ...]:
        """One inference from the initial state, without the GIL. A `Session` keeps the state.

        Takes an array for each input, or one mapping by name. Returns one for each output.

        Args:
            target: "host", or a Cortex-M core, for which each call builds firmware and emulates it.
            frames: The arrays hold consecutive calls, stacked on a new first axis.
        """
        arrays = call_arrays(inputs, self.inputs)
        if target != "host" or frames:
            return _core.run(self._core, target, arrays, frames)
        try:
            session = self._idle_sessions.pop()
            session.reset()
        except IndexError:
            session = _core.make_session(self._core, _core.Settings())
        outputs = session.run(arrays)
        self._idle_sessions.append(session)
        return outputs

    def quantize(self, samples: Iterable[object]) -> Model:
        """The model in int8, calibrated on a few dozen real inputs. It still runs on floats.

        Each sample is an array; for several inputs, a tuple or a mapping by name. Where an input's
        batch size is 1, a sample may be a larger batch.
        """
        return Model(self._core.quantize(stack_samples(samples, self.inputs)), self._source)

    @property
    def quantization(self) -> Report | None:
        """What `quantize` cost in accuracy, layer by layer, if this model came from it."""
        outcome = _core.quantization(self._core)
        return None if outcome is None else Report(outcome)

    def bench(
        self,
        *targets: str,
        inputs: object = (),
        optimize: Goal = "balanced",
        io: IoType | None = None,
        channels_last: bool = False,
        max_ram: Size | None = None,
        max_flash: Size | None = None,
        max_ms: float | None = None,
        clock_mhz: float | None = None,
        threads: int = 1,
        prefer: Preferences = (),
        force: bool = False,
        tune: bool = False,
        json: Path | None = None,
        html: Path | None = None,
        etdump: Path | None = None,
        trace: Path | None = None,
        record: Path | None = None,
    ) -> Report:
        """Builds for each target, by default the host, verifies, and measures every layer.

        The report is `ok` if every result is verified and within its budgets. `inputs` is one
        sample, as for `quantize`; without it they are calibration samples, or seeded.
        """
        settings = _core.Settings(
            optimize=optimize,
            io=io or "",
            channels_last=channels_last,
            max_ram=size_text(max_ram),
            max_flash=size_text(max_flash),
            max_ms=max_ms,
            clock_mhz=clock_mhz,
            threads=threads,
            prefer=preference_list(prefer),
            force=force,
            tune=tune,
        )
        arrays = sample_arrays(inputs, self.inputs)
        files = (json, html, etdump, trace, record)
        targets = targets or ("host",)
        return Report(_core.bench(self._core, self._source, targets, settings, arrays, *files))

    def compile(
        self,
        target: str,
        directory: Path,
        *,
        name: str = "model",
        optimize: Goal = "balanced",
        io: IoType | None = None,
        channels_last: bool = False,
        max_ram: Size | None = None,
        max_flash: Size | None = None,
        with_benchmark: bool = False,
    ) -> Report:
        """Writes dependency-free C for a Cortex-M core: `name`.h and `name`.c in `directory`.

        If no plan meets the budgets, it writes the smallest, warns, and the report is not `ok`.
        """
        settings = _core.Settings(
            optimize=optimize,
            io=io or "",
            channels_last=channels_last,
            max_ram=size_text(max_ram),
            max_flash=size_text(max_flash),
        )
        return Report(_core.compile(self._core, target, directory, name, with_benchmark, settings))

    def convert(
        self,
        path: Path,
        *,
        npu: str | None = None,
        io: IoType | None = None,
        channels_last: bool = False,
    ) -> Report:
        """Writes a TFLite file, shaped for the compiler of `npu` if one is named."""
        settings = _core.Settings(io=io or "", channels_last=channels_last)
        return Report(_core.convert(self._core, self._source, path, npu or "", settings))
