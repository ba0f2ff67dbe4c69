from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NoReturn

from numpy.typing import ArrayLike

from strop import _core
from strop._arrays import Array, Input, TensorInfo, tensor_infos
from strop._data import DataOptions, all_samples, call_sources, data_flags, label_source, one_sample
from strop._options import (
    Goal,
    IoType,
    Names,
    Path,
    Precision,
    Sdk,
    Size,
    as_names,
    as_path,
    as_text,
    optional_number,
    optional_paths,
    settings_of,
)
from strop._report import Report, report_of
from strop._stream import StreamInfo

if sys.version_info >= (3, 11):
    from typing import Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack


class Model:
    """What `load` returns. It never changes, so threads may share it.

    Keyword arguments mean what the command line's options of the same name do. In place of
    arrays, a path may name a .npy, .npz, CSV, WAV, PNG or JPEG file, or a folder of them.

    Attributes:
        name: What messages and reports call it: the path, or the module's class.
        inputs: In the source model's order, layout and types. If streamed, those of one call.
        outputs: The same.
        classes: By the name of an output, the names behind its indices or its columns of scores.
        stream: Set if it was loaded with `stream`.
    """

    def __init__(self, core: _core.Model, source: Path = "") -> None:
        """Not for users: call `strop.load`."""
        if not isinstance(core, _core.Model):
            raise TypeError("a Model comes from strop.load")
        self.name: str = core.name
        self.inputs: tuple[TensorInfo, ...] = tensor_infos(core.inputs(), core.inputs_by_tensor())
        self.outputs: tuple[TensorInfo, ...] = tensor_infos(core.outputs())
        self.classes: dict[str, tuple[str, ...]] = {
            output: tuple(names) for output, names in core.classes().items()
        }
        self.stream: StreamInfo | None = StreamInfo(*facts) if (facts := core.stream()) else None
        self._sample_inputs = tensor_infos(core.sample_inputs(), core.inputs_by_tensor())
        self._core = core
        self._source = source  # The file that no output may replace, or empty.
        self._idle_sessions: list[_core.Session] = []

    def __repr__(self) -> str:
        def listed(infos: Iterable[TensorInfo]) -> str:
            return ", ".join(f"{info.name}: {info.dtype}{list(info.shape)}" for info in infos)

        return f"<strop.Model {self.name} ({listed(self.inputs)}) -> ({listed(self.outputs)})>"

    def __copy__(self) -> Model:
        return self

    def __deepcopy__(self, memo: object) -> Model:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Model cannot be pickled. Call strop.load in the other process")

    def run(
        self,
        *inputs: Input | Path | Mapping[str, Path],
        target: str = "host",
        frames: bool = False,
        **data: Unpack[DataOptions],
    ) -> tuple[Array, ...]:
        """One inference from the initial state, without the GIL. A `Session` keeps the state.

        Takes an array for each input, or one mapping by name. Returns one for each output.
        A streamed model takes a whole signal, and its calls' results are put together.

        Args:
            target: "host", or a microcontroller, for which each call builds firmware and runs it.
            frames: The arrays hold consecutive calls, stacked on a new first axis.
        """
        sources = call_sources(inputs, self.inputs)
        arrays = [source for source in sources if not isinstance(source, str)]
        if target != "host" or frames or self.stream or data or len(arrays) < len(sources):
            where = as_text("target", target)
            return _core.run(self._core, where, sources, data_flags(data), bool(frames))
        try:
            session = self._idle_sessions.pop()
            session.reset()
        except IndexError:
            session = _core.make_session(self._core, _core.Settings())
        outputs = session.run(arrays)
        self._idle_sessions.append(session)
        return outputs

    def quantize(
        self,
        samples: Iterable[object] | Path,
        *,
        min_snr: float | None = None,
        activations: Literal["int8", "int16"] | None = None,
        weights: Literal["int8", "int4"] | None = None,
        layers: Mapping[str, str] | None = None,
        recipe: Path | None = None,
        save_recipe: Path | None = None,
        io: IoType | None = None,
        target: str = "host",
        optimize: Goal = "balanced",
        max_ram: Size | None = None,
        max_flash: Size | None = None,
        max_ms: float | None = None,
        clock_mhz: float | None = None,
        **data: Unpack[DataOptions],
    ) -> Model:
        """The model in int8, calibrated on a few dozen real inputs. It still runs on floats.

        Each sample is an array; for several inputs, a tuple or a mapping by name. Where an input's
        batch size is 1, a sample may also lack that axis, or be a larger batch.

        Args:
            min_snr: Layers are widened until each output keeps these decibels, by default 20.
                If none can do that, it raises an error.
            layers: The type for each pattern of layer names, such as `{"head.*": "int16"}`.
            io: The type that firmware will pass, if widening is to leave it as it is.
            target: Whose costs decide between recipes, under `optimize` and within the budgets.
        """
        if not isinstance(layers, Mapping | None):
            raise TypeError(f"layers must map patterns to types, not be {layers!r:.80}")
        core = self._core.quantize(
            all_samples(samples, self._sample_inputs, data.get("hop") is not None),
            data_flags(data),
            optional_number("min_snr", min_snr),
            as_text("activations", activations or ""),
            as_text("weights", weights or ""),
            [f"{pattern}={kind}" for pattern, kind in (layers or {}).items()],
            as_path("recipe", recipe or ""),
            [as_text("target", target)],
            settings_of(
                optimize=optimize,
                io=io,
                max_ram=max_ram,
                max_flash=max_flash,
                max_ms=max_ms,
                clock_mhz=clock_mhz,
            ),
        )
        if save_recipe is not None:
            core.save_recipe(as_path("source", self._source), as_path("save_recipe", save_recipe))
        return Model(core, self._source)

    @property
    def quantization(self) -> Report | None:
        """What `quantize` cost in accuracy, layer by layer, if this model came from it."""
        outcome = _core.quantization(self._core)
        return None if outcome is None else report_of(outcome)

    def bench(
        self,
        target: Names = "host",
        *,
        inputs: object = None,
        optimize: Goal = "balanced",
        io: IoType | None = None,
        channels_last: bool = False,
        max_ram: Size | None = None,
        max_flash: Size | None = None,
        max_ms: float | None = None,
        clock_mhz: float | None = None,
        period_ms: float | None = None,
        max_share: float | None = None,
        stepwise: bool = False,
        separate_io: bool = False,
        separate_state: bool = False,
        fast_ram: Size | None = None,
        weights_sections: Mapping[str, str] | None = None,
        threads: int = 1,
        prefer: Names = (),
        force: bool = False,
        tune: bool = False,
        precision: Precision = "float32",
        json: Path | None = None,
        html: Path | None = None,
        etdump: Path | None = None,
        trace: Path | None = None,
        record: Path | None = None,
        **data: Unpack[DataOptions],
    ) -> Report:
        """Builds for a target or for each of a list, verifies, and measures every layer.

        The report is `ok` if every result is verified and within its budgets. `inputs` is one
        sample, as for `quantize`; without it they are calibration samples, or seeded.
        """
        # With inputs but no stream, the rate is only that of WAV files.
        sets_pace = self.stream is not None or inputs is None
        settings = settings_of(
            optimize=optimize,
            io=io,
            channels_last=channels_last,
            max_ram=max_ram,
            max_flash=max_flash,
            max_ms=max_ms,
            clock_mhz=clock_mhz,
            period_ms=period_ms,
            sample_rate=data.get("sample_rate") if sets_pace else None,
            max_share=max_share,
            stepwise=stepwise,
            separate_io=separate_io,
            separate_state=separate_state,
            fast_ram=fast_ram,
            weights_sections=weights_sections,
            threads=threads,
            prefer=prefer,
            force=force,
            tune=tune,
            precision=precision,
        )
        sources, flags = one_sample(inputs, self.inputs), data_flags(data)
        files = optional_paths(json=json, html=html, etdump=etdump, trace=trace, record=record)
        targets = as_names("target", target)
        if not targets:
            raise _core.Error("the list of targets is empty. Name one, such as 'host'")
        outcome = _core.bench(self._core, self._source, targets, settings, sources, flags, **files)
        return report_of(outcome)

    def eval(
        self,
        samples: Iterable[object] | Path,
        labels: ArrayLike | Path | None = None,
        *,
        output: str | None = None,
        target: str = "host",
        min_accuracy: float | None = None,
        min_agreement: float | None = None,
        optimize: Goal = "balanced",
        io: IoType | None = None,
        channels_last: bool = False,
        threads: int = 1,
        prefer: Names = (),
        force: bool = False,
        tune: bool = False,
        precision: Precision = "float32",
        json: Path | None = None,
        html: Path | None = None,
        record: Path | None = None,
        **data: Unpack[DataOptions],
    ) -> Report:
        """Runs a test set on a target, beside the float model that this one was quantized from.

        The report is `ok` if the target is verified, and reaches the shares that were asked for.

        Args:
            samples: As for `quantize`. For a model with state they are consecutive calls.
            labels: A class number, a name or a one-hot row for each sample, or a file of them.
                By default those of the subfolders or of `label_column`; "none" takes none.
            output: The name of the output that the labels are for, if they fit several.
        """
        if output is not None and labels is None:
            raise TypeError("output says which output the labels are for. Give labels too")
        settings = settings_of(
            optimize=optimize,
            io=io,
            channels_last=channels_last,
            threads=threads,
            prefer=prefer,
            force=force,
            tune=tune,
            precision=precision,
        )
        outcome = _core.eval(
            self._core,
            self._source,
            as_text("target", target),
            settings,
            all_samples(samples, self._sample_inputs, data.get("hop") is not None),
            data_flags(data),
            label_source(labels),
            as_text("output", output or ""),
            optional_number("min_accuracy", min_accuracy),
            optional_number("min_agreement", min_agreement),
            **optional_paths(json=json, html=html, record=record),
        )
        return report_of(outcome)

    def compile(
        self,
        target: str | None,
        directory: Path,
        *,
        name: str = "model",
        package: Sdk | None = None,
        optimize: Goal = "balanced",
        io: IoType | None = None,
        channels_last: bool = False,
        max_ram: Size | None = None,
        max_flash: Size | None = None,
        stepwise: bool = False,
        separate_io: bool = False,
        separate_state: bool = False,
        fast_ram: Size | None = None,
        weights_sections: Mapping[str, str] | None = None,
        with_benchmark: bool = False,
        verify: bool = True,
        inputs: object = None,
        **data: Unpack[DataOptions],
    ) -> Report:
        """Writes dependency-free C for a core: `name`.h and `name`.c in `directory`.

        For an Ethos-U it writes what Vela makes of the model, as `name`_vela.tflite.
        With `package`, `directory` becomes a library for that SDK, with code for every core, and
        `target` may be None.

        Where the cross compiler and QEMU are found, it first runs the C as `bench` does, unless
        `verify` is false, and raises an error for a wrong result.
        If no plan meets the budgets, it writes the smallest, warns, and the report is not `ok`.
        """
        settings = settings_of(
            optimize=optimize,
            io=io,
            channels_last=channels_last,
            max_ram=max_ram,
            max_flash=max_flash,
            stepwise=stepwise,
            separate_io=separate_io,
            separate_state=separate_state,
            fast_ram=fast_ram,
            weights_sections=weights_sections,
        )
        core = "" if target is None and package else as_text("target", target)
        where = core, as_path("directory", directory), as_text("name", name)
        sdk = as_text("package", package or "")
        given = one_sample(inputs, self.inputs), data_flags(data)
        switches = bool(with_benchmark), bool(verify)
        return report_of(_core.compile(self._core, *where, sdk, *switches, *given, settings))

    def convert(
        self,
        path: Path,
        *,
        npu: str | None = None,
        io: IoType | None = None,
        channels_last: bool = False,
    ) -> Report:
        """Writes a TFLite file, shaped for the compiler of `npu` if one is named."""
        settings = settings_of(io=io, channels_last=channels_last)
        output, npu = as_path("path", path), as_text("npu", npu or "")
        return report_of(_core.convert(self._core, self._source, output, npu, settings))
