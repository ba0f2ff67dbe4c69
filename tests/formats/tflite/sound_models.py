"""Random models of the operators that TFLite Micro has for sound, and calls that try them hard."""

import numpy as np
from testing.tflite_builder import Model, options, random_array, schema

FFT_LENGTHS = [4, 6, 8, 10, 12, 16, 20, 30, 32, 48, 64, 90, 100, 128, 240, 256, 400, 512, 1024]


def of_any_size(rng, shape, dtype):
    """Integers of every bit width, among them those at and beside the powers of two."""
    if np.issubdtype(dtype, np.floating):
        return random_array(rng, shape, dtype)
    dtype = np.dtype(dtype)
    bits = 8 * dtype.itemsize
    limits = np.iinfo(dtype)
    extremes = rng.choice(np.array([limits.min, limits.max], dtype), shape)
    numbers = np.where(rng.random(shape) < 0.1, extremes, random_array(rng, shape, dtype))
    shifts = rng.integers(0, bits, shape if rng.random() < 0.5 else ()) * (rng.random() < 0.8)
    # The greatest uint64 values have no int64, which is how strop takes them.
    return np.asarray(numbers >> np.maximum(shifts, dtype == np.uint64).astype(dtype))


def number(rng, low, high):
    return int(rng.integers(low, high, endpoint=True))


def leading_axes(rng):
    return tuple(rng.integers(1, 4, number(rng, 0, 2)))


def type_code(dtype):
    return getattr(schema.TensorType, np.dtype(dtype).name.upper())


def window(model, rng):
    x = model.input((*leading_axes(rng), number(rng, 1, 50)), np.int16)
    weights = model.constant(random_array(rng, x.shape[-1], np.int16))
    shift = {"shift": number(rng, 8, 17)}
    model.add_custom("SignalWindow", [x, weights], model.output(x.shape, np.int16), shift)


def auto_scale(model, rng):
    x = model.input((number(rng, 1, 12),), np.int16)
    outputs = [model.output(x.shape, np.int16), model.output((), np.int32)]
    model.add_custom("SignalFftAutoScale", [x], outputs)


def transform(dtype, is_inverse):
    def add(model, rng):
        length, batch = int(rng.choice(FFT_LENGTHS)), leading_axes(rng)
        samples = length if rng.random() < 0.4 else number(rng, 1, length)
        x = model.input((*batch, length + 2 if is_inverse else samples), dtype)
        y = model.output((*batch, length if is_inverse else length + 2), dtype)
        fields = {"T": type_code(dtype), "fft_length": length}
        model.add_custom("SignalIrfft" if is_inverse else "SignalRfft", [x], y, fields)

    return add


def energy(model, rng):
    bins = number(rng, 1, 40)
    start = number(rng, 0, bins - 1)
    end = number(rng, start + 1, bins)
    x = model.input((2 * bins,), np.int16)
    fields = {"start_index": start, "end_index": end}
    power = model.add_custom("SignalEnergy", [x], model.tensor((bins,), np.uint32), fields)
    # TFLite Micro leaves the other bins unwritten, and slices no uint32.
    signed = model.add("CAST", [power], model.tensor((bins,), np.int32))
    bounds = [model.integers([start]), model.integers([end - start])]
    kept = model.add("SLICE", [signed, *bounds], model.tensor((end - start,), np.int32))
    unsigned = model.add("CAST", [kept], model.output(kept.shape, np.uint32))
    model.add("CAST", [unsigned], model.output(kept.shape, np.float32))


def add_filter_bank(model, rng, output, least_weight):
    (channels,), bins, weights = output.shape, number(rng, 8, 40), number(rng, 8, 60)
    widths = rng.integers(0, 9, channels + 1)
    values = rng.integers(least_weight, 32768, (2, weights)) * (rng.random(weights) < 0.7)
    tables = [*values, rng.integers(0, bins - widths + 1), rng.integers(0, weights - widths + 1)]
    constants = [model.constant(np.int16(table)) for table in [*tables, widths]]
    inputs = [model.input((bins,), np.uint32), *constants]
    return model.add_custom("SignalFilterBank", inputs, output, {"num_channels": channels})


def filter_bank(model, rng):
    add_filter_bank(model, rng, model.output((number(rng, 1, 12),), np.uint64), 0)


def square_root(model, rng):
    shape = (number(rng, 20, 60),)
    if rng.random() < 0.5:
        x = model.input(shape, np.uint64)
    else:  # Negative weights reach the upper half of uint64.
        x = add_filter_bank(model, rng, model.tensor(shape, np.uint64), -32768)
    inputs = [x, model.integers(number(rng, 0, 1) * number(rng, 0, 15))]
    model.add_custom("SignalFilterBankSquareRoot", inputs, model.output(shape, np.uint32))


def spectral_subtraction(model, rng):
    channels, bits = number(rng, 1, 20), number(rng, 8, 16)
    even, odd, remaining = (number(rng, 0, 1 << bits) for _ in range(3))
    fields = {
        "alternate_one_minus_smoothing": (1 << bits) - odd,
        "alternate_smoothing": odd,
        "clamping": bool(rng.random() < 0.5),
        "min_signal_remaining": remaining // 4,
        "num_channels": channels,
        "one_minus_smoothing": (1 << bits) - even,
        "smoothing": even,
        "smoothing_bits": number(rng, 0, 12),
        "spectral_subtraction_bits": bits,
    }
    x = model.input((channels,), np.uint32)
    noise = model.output if rng.random() < 0.5 else model.tensor
    outputs = [model.output(x.shape, np.uint32), noise(x.shape, np.uint32)]
    model.add_custom("SignalFilterBankSpectralSubtraction", [x], outputs, fields)


def pcan(model, rng):
    x, noise = (model.input((50,), np.uint32) for _ in range(2))
    inputs = [x, noise, model.constant(of_any_size(rng, 125, np.int16))]
    shift = {"snr_shift": number(rng, 0, 20)}
    model.add_custom("SignalPCAN", inputs, model.output(x.shape, np.uint32), shift)


def logarithm(model, rng):
    x = model.input((200,), np.uint32)
    fields = {
        "input_correction_bits": number(rng, 0, 5),
        "output_scale": int(rng.choice([64, 1400, 1600, 30000])),
    }
    model.add_custom("SignalFilterBankLog", [x], model.output(x.shape, np.int16), fields)


def delay(model, rng):
    x = model.input((*leading_axes(rng), number(rng, 1, 8)), np.int16)
    fields = {"delay_length": number(rng, 0, 20)}
    model.add_custom("SignalDelay", [x], model.output(x.shape, np.int16), fields)


def framer(model, rng):
    step, frames, batch = number(rng, 1, 5), number(rng, 1, 3), leading_axes(rng)
    size = number(rng, 1, 4 * step)
    x = model.input((*batch, frames * step), np.int16)
    outputs = [model.output((*batch, frames, size), np.int16), model.output((), np.bool_)]
    fields = {
        "frame_size": size,
        "frame_step": step,
        "prefill": size >= step and rng.random() < 0.5,
    }
    model.add_custom("SignalFramer", [x], outputs, fields)


def stacker(model, rng):
    channels, before, after = number(rng, 1, 6), number(rng, 0, 3), number(rng, 0, 3)
    frames = before + after + 1
    fields = {
        "num_channels": channels,
        "stacker_left_context": before,
        "stacker_right_context": after,
        "stacker_step": number(rng, 1, min(frames, 3)),
    }
    outputs = [model.output((frames * channels,), np.int16), model.output((), np.bool_)]
    model.add_custom("SignalStacker", [model.input((channels,), np.int16)], outputs, fields)


def overlap_add(dtype):
    def add(model, rng):
        size, frames, batch = number(rng, 1, 12), number(rng, 1, 3), leading_axes(rng)
        step = number(rng, 1, size)
        x = model.input((*batch, frames, size), dtype)
        fields = {"T": type_code(dtype), "frame_step": step}
        y = model.output((*batch, frames * step), dtype)
        model.add_custom("SignalOverlapAdd", [x], y, fields)

    return add


def circular_buffer(model, rng):
    row, scale = (number(rng, 1, 3), number(rng, 1, 6)), (0.1, number(rng, -128, 127))
    x = model.input((1, 1, *row), np.int8, *scale)
    slots = model.tensor((1, number(rng, 1, 6), *row), np.int8, *scale, variable=True)
    flat = model.output((int(np.prod(slots.shape)),), np.int8, *scale)
    period = number(rng, 1, 3)
    validity = [model.output((), np.bool_)] if period > 1 else []
    model.add_custom("CIRCULAR_BUFFER", [x], [slots, *validity], {"cycles_max": period})
    model.add("RESHAPE", [slots, model.integers(flat.shape)], flat)


def svdf(state_dtype, weights_dtype=np.float32):
    def add(model, rng):
        batch, features, units = number(rng, 1, 3), number(rng, 1, 40), number(rng, 1, 6)
        rank, steps = number(rng, 1, 3), number(rng, 1, 10)
        across, along = (rank * units, features), (rank * units, steps)
        memory = (batch, rank * units * steps)
        if state_dtype == np.float32:
            x, y = model.input((batch, features), np.float32), ()
            scale = () if weights_dtype == np.float32 else (0.01,)
            weights = [
                model.constant(random_array(rng, shape, weights_dtype).clip(-127), *scale)
                for shape in (across, along)
            ]
            bias = model.constant(random_array(rng, units, np.float32))
            state, activation = (), int(rng.choice([0, 1, 2, 3, 4]))
        else:
            most = np.iinfo(state_dtype).max
            x_scale, across_scale, along_scale = np.float32(rng.uniform(0.5, 1, 3) / [9, 99, most])
            spread = 74 * 74 * x_scale * across_scale * np.sqrt(features)
            state_scale = np.float32(rng.uniform(1, 4) * spread / most)
            state = (state_scale, number(rng, -30, 30) if state_dtype == np.int8 else 0)
            x = model.input((batch, features), np.int8, x_scale, number(rng, -128, 127))
            y = (spread * np.sqrt(rank * steps) / 80, number(rng, -128, 127))
            weights = [
                model.constant(random_array(rng, across, np.int8), across_scale),
                model.constant(random_array(rng, along, state_dtype), along_scale),
            ]
            offsets = rng.integers(-most * 99, most * 99, units, np.int32)
            bias, activation = model.constant(offsets, state_scale * along_scale), 1
        inputs = [x, *weights, bias, model.tensor(memory, state_dtype, *state, variable=True)]
        fields = options("SVDF", rank=rank, fusedActivationFunction=activation)
        model.add("SVDF", inputs, model.output((batch, units), x.dtype, *y), fields)

    return add


def wide_softmax(model, rng):
    shape = (*leading_axes(rng), number(rng, 1, 40))
    x = model.input(shape, np.int8, rng.uniform(0.01, 0.3), number(rng, -128, 127))
    step = 2**-16 * rng.choice([1, 1.0005])
    fields = options("Softmax", beta=rng.uniform(0.5, 2))
    y = model.add("SOFTMAX", [x], model.output(shape, np.int16, step, -32768), fields)
    model.add("QUANTIZE", [y], model.output(shape, np.int32, 2**-15, 0))
    reals = model.add("DEQUANTIZE", [y], model.tensor(shape, np.float32))
    model.add("NEG", [reals], model.output(shape, np.float32))


KINDS = {
    "window": window,
    "auto_scale": auto_scale,
    **{
        f"{name}_{dtype.__name__}": transform(dtype, name == "irfft")
        for name in ("rfft", "irfft")
        for dtype in (np.int16, np.int32, np.float32)
    },
    "energy": energy,
    "filter_bank": filter_bank,
    "square_root": square_root,
    "spectral_subtraction": spectral_subtraction,
    "pcan": pcan,
    "logarithm": logarithm,
    "delay": delay,
    "framer": framer,
    "stacker": stacker,
    "overlap_add_int16": overlap_add(np.int16),
    "overlap_add_float32": overlap_add(np.float32),
    "circular_buffer": circular_buffer,
    **{f"svdf_{dtype.__name__}": svdf(dtype) for dtype in (np.int8, np.int16, np.float32)},
    "wide_softmax": wide_softmax,
}


def model_of(kinds, rng):
    """A model with one operator of each kind, side by side."""
    model = Model()
    for kind in kinds:
        KINDS[kind](model, rng)
    return model


def calls_for(model, rng, count):
    """An array for each input, with the calls on a new first axis."""
    return [
        np.stack([of_any_size(rng, x.shape, x.dtype) for _ in range(count)]) for x in model.inputs
    ]
