from strop import _core
from strop._arrays import Array, Input, call_arrays
from strop._model import Model
from strop._options import Goal, Names, Precision, settings_of


class Session:
    """A model planned for this CPU, with its own arena and state.

    Threads that share a session take turns; give each its own to run side by side. The options are
    those of `strop run`.
    """

    def __init__(
        self,
        model: Model,
        *,
        threads: int = 1,
        optimize: Goal = "balanced",
        prefer: Names = (),
        force: bool = False,
        tune: bool = False,
        precision: Precision = "float32",
    ) -> None:
        if not isinstance(model, Model):
            raise TypeError("a session takes a model: strop.Session(strop.load(path))")
        settings = settings_of(
            threads=threads,
            optimize=optimize,
            prefer=prefer,
            force=force,
            tune=tune,
            precision=precision,
        )
        self._inputs = model.inputs
        self._core = _core.make_session(model._core, settings)

    def run(self, *inputs: Input) -> tuple[Array, ...]:
        """One inference, without the GIL, which also advances the model's state.

        Takes an array for each input, or one mapping by name. Returns one for each output.
        """
        return self._core.run(call_arrays(inputs, self._inputs))

    def reset(self) -> None:
        """Returns the model's state to what it was before the first run."""
        self._core.reset()
