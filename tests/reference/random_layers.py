"""Random quantized TFLite layers. Each has its own inputs and output, so a model can hold many."""

from functools import partial

import numpy as np
from testing.tflite_builder import options, random_array

SAME, VALID = 0, 1
TANH = 4


class Layers:
    def __init__(self, model, rng, dtype):
        self.model = model
        self.rng = rng
        self.dtype = np.dtype(dtype)
        self.is_wide = self.dtype == np.int16

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def around(self, value, octaves):
        return float(np.float32(value * 2 ** self.rng.uniform(-octaves, octaves)))

    def scale(self):
        """Mostly such that the whole range is a few units, where activations bend."""
        return self.around(16 / 256**self.dtype.itemsize, self.pick(2, 2, 2, 9))

    def zero_point(self):
        return 0 if self.is_wide else self.pick(-128, 127, 0, *self.rng.integers(-128, 128, 3))

    def channels(self):
        return self.pick(1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 31, 32, 33)

    def image_shape(self, channels=None):
        height, width = (self.pick(1, 2, 3, 5, 8, 9, 13) for _ in range(2))
        return [self.pick(1, 1, 1, 2), height, width, channels or self.channels()]

    def activation(self):
        return self.pick(0, 0, 1, 2, 3)

    def input(self, shape, scale=None):
        return self.model.input(shape, self.dtype, scale or self.scale(), self.zero_point())

    def output(self, shape, scale):
        return self.model.output(shape, self.dtype, scale, self.zero_point())

    def output_like(self, x, shape):
        return self.model.output(shape, self.dtype, x.scale, x.zero_point)

    def parameters(self, x, shape, axis, taps, per_channel=True, narrow_bias=False):
        """Weights, a bias, and an output scale that mostly leaves the sums in range."""
        count = shape[axis]
        typical = self.around(0.01, 6)
        scales = np.float32([self.around(typical, 2) for _ in range(count if per_channel else 1)])
        largest = self.pick(127, 127, 127, 3)
        values = self.rng.integers(-largest, largest, shape, np.int8, endpoint=True)
        weights = self.model.constant(values, scales, axis=axis)
        gain = largest * np.sqrt(taps)
        spread = int(gain * 256**self.dtype.itemsize / 4)
        bias_type = np.int64 if self.is_wide and not narrow_bias else np.int32
        offsets = self.rng.integers(-spread, spread, count, bias_type)
        bias = self.model.constant(offsets, scales * np.float32(x.scale))
        return weights, bias, self.around(x.scale * typical * gain, self.pick(1, 1, 1, 5))

    def window(self, shape, dilations=(1, 1)):
        """A kernel size, options, and the output's height and width."""
        kernel = [self.pick(1, 1, 2, 3, 3, 4, 5) for _ in range(2)]
        strides = [self.pick(1, 1, 2, 3) for _ in range(2)]
        sizes = np.array(shape[1:3])
        reach = (np.array(kernel) - 1) * dilations
        padding = self.pick(SAME, VALID) if all(reach < sizes) else SAME
        outputs = -((reach * (padding == VALID) - sizes) // strides)
        fields = {"padding": padding, "strideH": strides[0], "strideW": strides[1]}
        return kernel, fields | {"fusedActivationFunction": self.activation()}, outputs

    def padded(self, x):
        amounts = [(0, 0), *[(self.between(0, 3), self.between(0, 2)) for _ in range(2)], (0, 0)]
        shape = np.add(x.shape, np.sum(amounts, axis=1))
        result = self.model.tensor(shape, self.dtype, x.scale, x.zero_point)
        return self.model.add("PAD", [x, self.model.integers(amounts)], result)

    def conv(self, depthwise=False):
        groups = self.channels() if depthwise else self.pick(1, 1, 1, 1, 2, 3)
        depth = 1 if depthwise else self.channels()
        multiplier = self.pick(1, 1, 1, 2, 3, 8) if depthwise else self.channels()
        x = self.input(self.image_shape(groups * depth))
        x = self.padded(x) if self.pick(True, False, False) else x
        dilations = [self.pick(1, 1, 1, 2, 3) for _ in range(2)]
        kernel, fields, sizes = self.window(x.shape, dilations)
        fields |= {"dilationHFactor": dilations[0], "dilationWFactor": dilations[1]}
        count = groups * multiplier
        # For 16-bit depthwise and transposed layers, TFLite Micro reads any bias as int64.
        narrow_bias = not depthwise and self.pick(True, False)
        shape, axis = ([1, *kernel, count], 3) if depthwise else ([count, *kernel, depth], 0)
        weights, bias, scale = self.parameters(
            x, shape, axis, np.prod(kernel) * depth, narrow_bias=narrow_bias
        )
        y = self.output([x.shape[0], *sizes, count], scale)
        if depthwise:
            settings = options("DepthwiseConv2D", depthMultiplier=multiplier, **fields)
            self.model.add("DEPTHWISE_CONV_2D", [x, weights, bias], y, settings)
        else:
            self.model.add("CONV_2D", [x, weights, bias], y, options("Conv2D", **fields))

    def transposed_conv(self):
        shape = self.image_shape()
        kernel, fields, sizes = self.window(shape)
        x = self.input([shape[0], *sizes, self.channels()])
        weights, bias, scale = self.parameters(x, [shape[3], *kernel, x.shape[3]], 0, x.shape[3])
        inputs = [self.model.integers(shape), weights, x, bias]
        settings = options("TransposeConv", **fields)
        self.model.add("TRANSPOSE_CONV", inputs, self.output(shape, scale), settings)

    def fully_connected(self):
        rows, depth, count = self.pick(1, 1, 2, 5), self.between(1, 150), self.channels()
        x = self.input([rows, depth])
        weights, bias, scale = self.parameters(
            x, [count, depth], 0, depth, self.pick(True, False), self.pick(True, False)
        )
        settings = options("FullyConnected", fusedActivationFunction=self.activation())
        inputs = [x, weights, self.pick(bias, bias, None)]
        self.model.add("FULLY_CONNECTED", inputs, self.output([rows, count], scale), settings)

    def batch_matmul(self):
        batch, rows, depth, columns = self.between(1, 3), *(self.channels() for _ in range(3))
        transposed = self.pick(True, False)
        x = self.input([batch, rows, depth])
        y = self.input(
            [self.pick(1, batch), *([columns, depth] if transposed else [depth, columns])]
        )
        scale = self.around(x.scale * y.scale * np.sqrt(depth) * 256**self.dtype.itemsize / 2, 1)
        result = self.output([batch, rows, columns], scale)
        self.model.add("BATCH_MATMUL", [x, y], result, options("BatchMatMul", adjY=transposed))

    def pool(self, name):
        x = self.input(self.image_shape())
        kernel, fields, sizes = self.window(x.shape)
        settings = options("Pool2D", filterHeight=kernel[0], filterWidth=kernel[1], **fields)
        self.model.add(name, [x], self.output_like(x, [x.shape[0], *sizes, x.shape[3]]), settings)

    def second_operand(self, x, scale):
        shape = self.pick(x.shape, x.shape, x.shape[-1:], [self.pick(1, size) for size in x.shape])
        if self.pick(True, False):
            return self.input(shape, scale)
        values = random_array(self.rng, shape, self.dtype)
        return self.model.constant(values, scale, self.zero_point())

    def arithmetic(self, name, table=None):
        x = self.input(self.image_shape())
        y = self.second_operand(x, self.around(x.scale, self.pick(1, 1, 8)))
        steps = 256**self.dtype.itemsize / 2
        scale = {
            "MUL": x.scale * y.scale * steps,
            "PRELU": x.scale * max(y.scale * steps, 1),
            "SQUARED_DIFFERENCE": max(x.scale, y.scale) ** 2 * steps * 2,
        }.get(name, x.scale + y.scale)
        settings = [options(table, fusedActivationFunction=self.activation())] if table else []
        # TFLite Micro refuses a ReLU6 whose 6 is more than 2^31 steps.
        scale = max(self.around(scale, 2), 2**-28)
        self.model.add(name, [x, y], self.output(x.shape, scale), *settings)

    def extreme(self, name):
        x = self.input(self.image_shape())
        y = self.model.input(x.shape[-1:], self.dtype, x.scale, x.zero_point)
        self.model.add(name, [x, y], self.output_like(x, x.shape))

    def reduce(self, name):
        x = self.input(self.image_shape())
        axes = self.pick([1, 2], [1, 2], [3], [1], [0, 2])
        keep = self.pick(True, False)
        shape = np.zeros(x.shape).sum(tuple(axes), keepdims=keep).shape
        if name == "REDUCE_MAX" or self.pick(True, False, False):
            y = self.output_like(x, shape)
        else:
            y = self.output(shape, self.around(x.scale * (8 if name == "SUM" else 1), 2))
        self.model.add(name, [x, self.model.integers(axes)], y, options("Reducer", keepDims=keep))

    def rescaling(self, name):
        x = self.input([3, 211])
        settings = [options("LeakyRelu", alpha=self.around(0.2, 3))] if name == "LEAKY_RELU" else []
        y = self.output_like(x, x.shape) if name == "RELU6" else None
        self.model.add(name, [x], y or self.output(x.shape, self.around(x.scale, 2)), *settings)

    def squashing(self, name):
        x = self.input([self.between(1, 9), self.between(1, 300)], self.around(self.scale(), 1))
        usual = (1 / 128, 0) if name == "TANH" else (1 / 256, -128)
        usual = (1 / 16, 127) if name == "LOG_SOFTMAX" else usual
        y = self.model.output(x.shape, self.dtype, *((2**-15, 0) if self.is_wide else usual))
        settings = [options("Softmax", beta=self.pick(1, 1, 0.5, 3))] if name == "SOFTMAX" else []
        self.model.add(name, [x], y, *settings)

    def inverse_root(self):
        x = self.model.input([600], self.dtype, self.scale(), -128)
        self.model.add("RSQRT", [x], self.output(x.shape, self.around(0.002 / x.scale**0.5, 2)))

    def conversion(self, name):
        scale = self.scale()
        if name == "DEQUANTIZE":
            self.model.add(name, [self.input([300], scale)], self.model.output([300], np.float32))
        else:
            self.model.add(name, [self.model.input([300], np.float32)], self.output([300], scale))

    def change_of_width(self):
        x = self.input([300])
        if self.is_wide:
            y = self.model.output(x.shape, np.int8, self.around(x.scale * 256, 2), 5)
        elif self.pick(True, False):
            y = self.model.output(x.shape, np.int16, self.around(x.scale / 128, 2))
        else:
            y = self.model.output(x.shape, np.uint8, x.scale, x.zero_point + 128)
        self.model.add("QUANTIZE", [x], y)

    def resize(self, name, table):
        x = self.input(self.image_shape())
        sizes = [self.between(1, 20), self.between(1, 20)]
        settings = options(table, **self.pick({}, {"alignCorners": 1}, {"halfPixelCenters": 1}))
        y = self.output_like(x, [x.shape[0], *sizes, x.shape[3]])
        self.model.add(name, [x, self.model.integers(sizes)], y, settings)

    def movement(self):
        x = self.padded(self.input(self.image_shape()))
        order = self.rng.permutation(4)
        shape = np.take(x.shape, order)
        turned = self.model.tensor(shape, self.dtype, x.scale, x.zero_point)
        self.model.add("TRANSPOSE", [x, self.model.integers(order)], turned)
        axis = self.between(0, 3)
        other = self.model.input(shape, self.dtype, x.scale, x.zero_point)
        shape[axis] *= 2
        y = self.output_like(x, shape)
        self.model.add("CONCATENATION", [turned, other], y, options("Concatenation", axis=axis))

    def lstm(self):
        steps, batch, depth, width = self.between(1, 4), self.between(1, 2), 9, self.channels()
        time_major = self.pick(True, False)
        outer = [steps, batch] if time_major else [batch, steps]
        x = self.input([*outer, depth], self.around(4 / 256**self.dtype.itemsize, 1))
        y = self.output([*outer, width], self.around(2 / 256**self.dtype.itemsize, 0.5))
        hidden = self.model.tensor([batch, width], self.dtype, y.scale, y.zero_point, variable=True)
        cell_scale = 2.0 ** self.between(-14, -9)
        cell = self.model.tensor([batch, width], np.int16, cell_scale, variable=True)

        def weights(columns):
            values = self.rng.integers(-127, 128, [width, columns], np.int8)
            return self.model.constant(values, self.around(0.005, 1))

        from_x = [weights(depth) for _ in range(4)]
        from_hidden = [weights(width) for _ in range(4)]
        bias_type = np.int64 if self.is_wide else np.int32
        biases = [
            self.model.constant(self.rng.integers(-9999, 9999, width, bias_type), x.scale * w.scale)
            for w in from_x
        ]
        inputs = [x, *from_x, *from_hidden, *[None] * 3, *biases, None, None, hidden, cell]
        settings = options(
            "UnidirectionalSequenceLSTM",
            fusedActivationFunction=TANH,
            cellClip=self.pick(0, 10, 0.7),
            timeMajor=time_major,
        )
        self.model.add("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs + [None] * 4, y, settings)


def _named(method, *names):
    return {name.lower(): partial(method, name=name) for name in names}


# What TFLite Micro has in both widths, and then in int8 alone.
INT16_KINDS = {
    "conv": Layers.conv,
    "depthwise": partial(Layers.conv, depthwise=True),
    "transposed_conv": Layers.transposed_conv,
    "fully_connected": Layers.fully_connected,
    "batch_matmul": Layers.batch_matmul,
    "add": partial(Layers.arithmetic, name="ADD", table="Add"),
    "sub": partial(Layers.arithmetic, name="SUB", table="Sub"),
    "mul": partial(Layers.arithmetic, name="MUL", table="Mul"),
    "squared_difference": partial(Layers.arithmetic, name="SQUARED_DIFFERENCE"),
    **_named(Layers.pool, "MAX_POOL_2D", "AVERAGE_POOL_2D"),
    **_named(Layers.extreme, "MAXIMUM", "MINIMUM"),
    **_named(Layers.reduce, "MEAN", "SUM"),
    **_named(Layers.rescaling, "QUANTIZE", "RELU", "RELU6", "LEAKY_RELU", "ABS"),
    **_named(Layers.squashing, "LOGISTIC", "TANH", "SOFTMAX"),
    "from_float": partial(Layers.conversion, name="QUANTIZE"),
    "to_float": partial(Layers.conversion, name="DEQUANTIZE"),
    "change_of_width": Layers.change_of_width,
    "nearest": partial(
        Layers.resize, name="RESIZE_NEAREST_NEIGHBOR", table="ResizeNearestNeighbor"
    ),
    "movement": Layers.movement,
    "lstm": Layers.lstm,
}
INT8_KINDS = {
    **INT16_KINDS,
    "rsqrt": Layers.inverse_root,
    "prelu": partial(Layers.arithmetic, name="PRELU"),
    **_named(Layers.reduce, "REDUCE_MAX"),
    **_named(Layers.rescaling, "HARD_SWISH", "ELU"),
    **_named(Layers.squashing, "LOG_SOFTMAX"),
    "bilinear": partial(Layers.resize, name="RESIZE_BILINEAR", table="ResizeBilinear"),
}
KINDS = {"int8": INT8_KINDS, "int16": INT16_KINDS}
