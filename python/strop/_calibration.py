"""From an iterable of samples to a stack for each input, for `quantize` and `eval`."""

from collections.abc import Iterable, Mapping, Sequence

import numpy

from strop import _core
from strop._arrays import Array, TensorInfo, sample_arrays


def stack_samples(samples: Iterable[object], inputs: Sequence[TensorInfo]) -> list[Array]:
    if isinstance(samples, Mapping):
        raise TypeError(
            f"samples must be an iterable of inputs, not a {type(samples).__name__}. Give an array "
            "with the samples on its first axis, or for several inputs zip(*arrays)"
        )
    parts: list[list[Array]] = [[] for _ in inputs]
    sizes = [0] * len(inputs)
    for number, sample in enumerate(samples):
        arrays = sample_arrays(sample, inputs)
        if len(arrays) != len(inputs):
            raise _core.Error(
                f"sample {number} has {len(arrays)} arrays, but the model's inputs are "
                f"{[info.name for info in inputs]}. Give one for each, and leave out any labels"
            )
        for index, (array, info) in enumerate(zip(arrays, inputs, strict=True)):
            sizes[index] += array.size * info.dtype.itemsize
            if sizes[index] > _core.MAX_TENSOR_BYTES:
                raise _core.Error(
                    f"the samples of the input '{info.name}' pass the limit of "
                    f"{_core.MAX_TENSOR_BYTES >> 20} MiB at sample {number}. Take fewer, "
                    "with itertools.islice"
                )
            # A loader may fill the same buffer again.
            parts[index].append(_as_stack(array, info, number).copy())
    if not all(parts):
        raise _core.Error("there are no samples. Give a few dozen real inputs")
    return [numpy.concatenate(part) for part in parts]


def _as_stack(array: Array, info: TensorInfo, number: int) -> Array:
    if array.shape == info.shape:
        return array[None]
    is_batch = array.size > 0 and array.ndim > 0 and array.shape[1:] == info.shape[1:]
    if is_batch and info.shape[:1] == (1,):
        return array[:, None]
    if array.squeeze().shape == tuple(size for size in info.shape if size != 1):
        return array.reshape(1, *info.shape)
    advice = _core.advice_to_transpose(array.shape, info.shape) or "Give it in that shape"
    raise _core.Error(
        f"sample {number}: its shape is {list(array.shape)}, but the input '{info.name}' is "
        f"{list(info.shape)}. {advice}"
        + (", or drop a loader's last batch with drop_last=True" if is_batch else "")
    )
