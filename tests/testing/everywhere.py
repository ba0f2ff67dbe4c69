"""Holds a model to its source runtime's results wherever strop takes it."""

from testing.closeness import assert_agree
from testing.litert import LiteRt
from testing.tflite_builder import Micro


def check_everywhere(strop, path, inputs, expected, tolerance=1e-4, flags=()):
    """On the host, on the M4, and converted, in LiteRT and in TFLite Micro if that is promised.

    `flags` are for `convert`.
    """
    assert_agree(strop.infer(path, inputs), expected, tolerance)
    assert_agree(strop.infer(path, inputs, "--target", "cortex-m4"), expected, tolerance)
    converted = path.with_name("converted.tflite")
    report = strop.json("convert", path, "-o", converted, *flags)
    for runtime in [LiteRt] if report["needs_litert"] else [LiteRt, Micro]:
        model = runtime(converted)
        given = [
            x.astype(details["dtype"]) for x, details in zip(inputs, model.inputs, strict=True)
        ]
        assert_agree(model(given), expected, tolerance)
