"""Builds recurrent models in Keras 3, and exports them as its users do.

Usage: make_models.py FOLDER NETWORK-FORM...

It runs in an environment of its own. Each case gets a folder with the model, and `calls.npz` with
the inputs of a few calls and what Keras gives for them.

There is no form in full int8, since TensorFlow's calibrator crashes on these loops.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

STEPS, FEATURES, WORDS, CALLS = 14, 5, 20, 3


def masked(*rest):
    return [layers.Masking(), *rest]


def embedded(*rest):
    return [layers.Embedding(WORDS, FEATURES, mask_zero=True), *rest]


class ListTricks(layers.Layer):
    """The operators on lists that Keras's own layers do not use, with a branch on data."""

    def call(self, x):
        ops = tf.raw_ops
        rows = tf.TensorArray(tf.float32, STEPS + 2, element_shape=(1, FEATURES))
        pile = ops.EmptyTensorList(
            element_shape=[1, FEATURES], max_num_elements=-1, element_dtype=tf.float32
        )

        def step(i, rows, pile):
            row = tf.cond(
                x[0, i, 0] > 0, lambda: tf.math.log(x[:, i, :1]) + x[:, i], lambda: -x[:, i]
            )
            return i + 1, rows.write(i, row), ops.TensorListPushBack(input_handle=pile, tensor=row)

        _, rows, pile = tf.while_loop(lambda i, *_: i < STEPS - 6, step, (0, rows, pile))
        pile, top = ops.TensorListPopBack(
            input_handle=pile, element_shape=[1, FEATURES], element_dtype=tf.float32
        )
        count = tf.cast(ops.TensorListLength(input_handle=pile), tf.float32)
        return tf.concat([rows.stack(), rows.gather([3, STEPS, 0]), [top * count]], 0)[None, :, 0]


NETWORKS = {
    "lstm": lambda: [layers.LSTM(8), layers.Dense(3, activation="softmax")],
    "gru": lambda: [layers.GRU(8), layers.Dense(3)],
    "simple": lambda: [layers.SimpleRNN(8), layers.Dense(3)],
    "sequences": lambda: [layers.LSTM(8, return_sequences=True), layers.Dense(3)],
    "states": lambda: [layers.LSTM(8, return_sequences=True, return_state=True)],
    "stacked": lambda: [layers.GRU(8, return_sequences=True), layers.LSTM(6), layers.Dense(3)],
    "bidirectional": lambda: [
        layers.Bidirectional(layers.LSTM(6, return_sequences=True)),
        layers.Bidirectional(layers.GRU(4)),
    ],
    "backwards": lambda: [layers.GRU(8, go_backwards=True, return_sequences=True)],
    "reset_before": lambda: [layers.GRU(8, reset_after=False)],
    "wide": lambda: [layers.GRU(32, return_sequences=True), layers.LSTM(32), layers.Dense(3)],
    "relu": lambda: [layers.LSTM(8, activation="relu"), layers.Dense(1)],
    "convolved": lambda: [
        layers.Conv1D(6, 3, padding="causal", activation="relu"),
        layers.LSTM(8, return_sequences=True),
    ],
    "autoencoder": lambda: [
        layers.LSTM(6),
        layers.RepeatVector(STEPS),
        layers.LSTM(6, return_sequences=True),
        layers.TimeDistributed(layers.Dense(FEATURES)),
    ],
    "tricks": lambda: [ListTricks()],
    "stateful": lambda: [layers.LSTM(8, stateful=True), layers.Dense(3)],
    "masking": lambda: masked(layers.LSTM(8, return_sequences=True), layers.GRU(6)),
    "embedding": lambda: embedded(layers.Bidirectional(layers.LSTM(6)), layers.Dense(3)),
}


def built(network, batch):
    """With biases that are not zero, as after training."""
    stack = NETWORKS[network]()
    shape = (STEPS,) if isinstance(stack[0], layers.Embedding) else (STEPS, FEATURES)
    x = y = keras.Input(shape, batch_size=batch, name="signal")
    for layer in stack:
        y = layer(y)
    model = keras.Model(x, y)
    for weights in model.trainable_weights:
        weights.assign_add(0.1 * keras.random.normal(weights.shape))
    return model


def signals(model, rng, count):
    """Each ends in steps of zeros, which a mask leaves out."""
    shape = (count, model.input_shape[0] or 1, *model.input_shape[1:])
    values = rng.integers(1, WORDS, shape) if len(shape) == 3 else rng.standard_normal(shape)
    for call in values:
        call[:, STEPS - rng.integers(1, 6) :] = 0
    return values.astype(np.float32)


def converted(model, form):
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if form == "flex":
        converter.target_spec.supported_ops.add(tf.lite.OpsSet.SELECT_TF_OPS)
        converter._experimental_lower_tensor_list_ops = False
    if form == "lists":
        converter.legalize_custom_tensor_list_ops = True
        converter.allow_custom_ops = True
        converter._experimental_lower_tensor_list_ops = False
    if form in ("dynamic_range", "float16"):
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "float16":
        converter.target_spec.supported_types = [tf.float16]
    return converter.convert()


def make(folder, network, form):
    keras.utils.clear_session()
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    model = built(network, {"flex": None, "lists": None, "onnx": None, "batch": 3}.get(form, 1))
    inputs = signals(model, rng, CALLS)
    model(inputs[0])  # Only a model that has been called can be exported.
    for layer in model.layers:
        if getattr(layer, "stateful", False):
            layer.reset_state()

    folder.mkdir(parents=True, exist_ok=True)
    if form == "onnx":
        model.export(folder / "model.onnx", format="onnx", verbose=False)
    else:
        (folder / "model.tflite").write_bytes(converted(model, form))
    outputs = zip(*(keras.tree.flatten(model(x)) for x in inputs), strict=True)
    np.savez(folder / "calls.npz", inputs, *map(np.stack, outputs))


if __name__ == "__main__":
    for case in sys.argv[2:]:
        make(Path(sys.argv[1]) / case, *case.split("-"))
