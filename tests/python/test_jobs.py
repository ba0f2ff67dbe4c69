"""Quantizing, benchmarking, compiling, converting and diffing give what the command gives."""

import copy
import itertools
import json
import os
import pickle
import shutil
import signal
import threading
import time
import typing

import numpy as np
import pytest
import torch
from IPython.core.formatters import DisplayFormatter
from testing.closeness import decibels
from testing.examples import INT8_MODEL, TORCH_CALIBRATION, TORCH_MODEL
from torch.utils.data import DataLoader

import strop

CALIBRATED = [TORCH_MODEL, "--calibrate", TORCH_CALIBRATION]


@pytest.fixture(scope="module")
def int8(gestures, samples):
    return gestures.quantize(samples)


def through_one_buffer(samples):
    buffer = np.empty_like(samples[0])
    for sample in samples:
        buffer[:] = sample
        yield buffer


ITERABLES = {
    "tuples": lambda samples: ((sample,) for sample in samples),
    "batches": lambda samples: DataLoader(torch.tensor(samples[:, 0]), batch_size=5),
    "no batch axis": lambda samples: samples[:, 0],
    "one buffer": through_one_buffer,
}


@pytest.mark.parametrize("form", ITERABLES)
def test_quantizing_from_an_iterable(command, gestures, samples, form):
    report = gestures.quantize(ITERABLES[form](samples)).quantization
    assert report.data == {"format": 1} | command.json("inspect", *CALIBRATED)["quantization"]
    assert "signal to noise" in str(report)


def test_setting_the_precision(command, gestures, samples, tmp_path):
    recipe = tmp_path / "recipe.json"
    wide = gestures.quantize(samples, min_snr=30, layers={"*": "int16"}, save_recipe=recipe)
    expected = command.json("inspect", *CALIBRATED, "--min-snr=30", "--recipe", recipe)
    assert wide.quantization.data == {"format": 1} | expected["quantization"]
    with pytest.raises(strop.Error, match="wider than int8"):
        wide.convert(tmp_path / "net.tflite")
    assert gestures.quantize(samples, recipe=recipe, io="int8").convert(tmp_path / "net.tflite").ok
    with pytest.raises(strop.Error, match="--min-snr is 90"):
        gestures.quantize(samples, min_snr=90, activations="int8")


def test_quantizing_leaves_the_float_model(gestures, int8, gestures_in_torch, samples):
    expected = np.stack([gestures_in_torch(sample)[0] for sample in samples])
    assert 20 < decibels(int8.run(samples, frames=True)[0], expected) < 70
    assert decibels(gestures.run(samples, frames=True)[0], expected) > 90
    assert gestures.quantization is None


def test_bad_samples(gestures, int8, samples, monkeypatch):
    monkeypatch.setattr(strop._core, "MAX_TENSOR_BYTES", 1 << 20)
    for model, given, cause in [
        (gestures, [], "no samples"),
        (gestures, [(samples[0], 3)], "sample 0 has 2 arrays.*labels"),
        (gestures, [samples[0], samples[0].T], r"sample 1: its shape is \[128, 3, 1\]"),
        (gestures, [samples[0], samples[0] * np.nan], "sample 1 holds NaN"),
        (gestures, itertools.cycle(samples), "limit of 1 MiB"),
        (int8, samples, "quantized already"),
    ]:
        with pytest.raises(strop.Error, match=cause):
            model.quantize(given)


def test_bench(command, shapes, tmp_path):
    report = shapes.bench("cortex-m4", clock_mhz=80, max_ram="64K", json=tmp_path / "r.json")
    flags = ["bench", INT8_MODEL, "--target=cortex-m4", "--clock-mhz=80", "--max-ram=64K"]
    printed = command(*flags, "--json", "-")
    assert report.ok
    assert (
        report.data == json.loads(printed.stdout) == json.loads((tmp_path / "r.json").read_text())
    )
    assert f"{report}\n" == printed.stderr
    assert report.results == [report.data]
    assert pickle.loads(pickle.dumps(report)) == report
    assert not copy.deepcopy(shapes).bench(max_ms=1e-6).ok


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.bench(threads="2"), "threads must be a 32-bit integer, not '2'"),
        (lambda model: model.bench(threads=2**31), "threads must be a 32-bit integer"),
        (lambda model: model.bench([4]), "target must be a string or a list"),
        (lambda model: model.bench(html=True), "html must be a path"),
        (lambda model: model.quantize(3), "a path or an iterable of inputs, not 3"),
        (lambda model: strop.load(INT8_MODEL, shapes={"x": "1,5"}), "must be a tuple of sizes"),
        (lambda model: strop.diff(model, model), "before must be a path"),
        (lambda model: strop.Model(INT8_MODEL), "comes from strop.load"),
        (lambda model: strop.Session(INT8_MODEL), "takes a model"),
        (lambda model: bool(strop.Report(False, "", {}, None)), "Ask for report.ok"),
        (pickle.dumps, "Call strop.load in the other process"),
    ],
)
def test_misuse_is_explained(shapes, call, message):
    with pytest.raises(TypeError, match=message):
        call(shapes)


def test_the_annotations_resolve():
    methods = [strop.Model.run, strop.Model.quantize, strop.Model.bench, strop.Session.run]
    for annotated in [strop.load, strop.diff, strop.TensorInfo, strop.Report, *methods]:
        assert typing.get_type_hints(annotated)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"optimize": "size"}, ["--optimize", "size"]),
        ({"threads": 0}, ["--threads", "0"]),
        ({"prefer": "nnapi"}, ["--prefer", "nnapi"]),
        ({"max_ram": "lots"}, ["--max-ram", "lots"]),
        ({"max_ram": 0}, ["--max-ram", "0"]),
        ({"clock_mhz": 80}, ["--clock-mhz", "80"]),
        ({"html": INT8_MODEL / "x"}, ["--html", INT8_MODEL / "x"]),
    ],
)
def test_bad_options(command, shapes, options, flags):
    with pytest.raises(strop.Error) as caught:
        shapes.bench(**options)
    assert command.error("bench", INT8_MODEL, *flags).startswith(f"strop: {caught.value}")


def test_compile_and_convert(command, int8, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    compiled = int8.compile("cortex-m55", ours, name="net", optimize="ram", io="float")
    converted = int8.convert(ours / "net.tflite", npu="ethos-u55", channels_last=True)
    command(
        *("compile", *CALIBRATED, "--target=cortex-m55", "-o", theirs),
        *("--name=net", "--optimize=ram", "--io=float"),
    )
    assert converted.data == command.json(
        "convert", *CALIBRATED, "-o", theirs / "net.tflite", "--npu=ethos-u55", "--channels-last"
    )
    for name in ("net.h", "net.c", "net.tflite"):
        assert (ours / name).read_bytes() == (theirs / name).read_bytes()
    assert f"NET_ARENA_BYTES {compiled.data['arena_bytes']}" in (ours / "net.h").read_text()


def test_firmware_options_and_pace(command, shapes, tmp_path):
    options = {"stepwise": True, "separate_io": True, "separate_state": True, "fast_ram": "1K"}
    options["weights_sections"] = {"*": ".far"}
    flags = ["--stepwise", "--separate-io", "--separate-state", "--fast-ram=1K"]
    flags += ["--weights-section=*=.far", "--target=cortex-m4"]
    shapes.compile("cortex-m4", tmp_path / "ours", verify=False, **options)
    command("compile", INT8_MODEL, *flags, "--no-verify", "-o", tmp_path)
    assert (tmp_path / "ours/model.c").read_bytes() == (tmp_path / "model.c").read_bytes()
    report = shapes.bench("cortex-m4", period_ms=10, max_share=0.9, **options)
    assert report.data == command.json(
        "bench", INT8_MODEL, *flags, "--period-ms=10", "--max-share=0.9"
    )


def test_a_package(command, shapes, tmp_path):
    report = shapes.compile(None, tmp_path / "ours", package="esp-idf", verify=False)
    command("compile", INT8_MODEL, "--package=esp-idf", "--no-verify", "-o", tmp_path)
    inventory = "strop-package.json"
    assert (tmp_path / "ours" / inventory).read_text() == (tmp_path / inventory).read_text()
    assert report.data["package"]["sdk"] == "esp-idf"


def test_a_budget_that_cannot_be_met_is_loud(shapes, tmp_path):
    with pytest.warns(UserWarning, match="--max-ram is exceeded"):
        assert not shapes.compile("cortex-m4", tmp_path, max_ram=100).ok


def test_the_source_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = strop.load(shutil.copy(INT8_MODEL, "source.tflite"))
    monkeypatch.chdir("..")
    with pytest.raises(strop.Error, match="named for two files"):
        model.convert(tmp_path / "source.tflite")


def test_diff(command, shapes, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    shapes.bench("cortex-m4", record=old)
    shapes.bench("cortex-m4", record=new, optimize="speed")
    assert strop.diff(old, old).ok
    report = strop.diff(old, new)
    assert not report.ok and report.data == command.json("diff", old, new, status=1)
    with pytest.raises(strop.Error, match="absent"):
        strop.diff(old, tmp_path / "absent")


def test_a_report_shows_itself_in_a_notebook(browser, int8, tmp_path):
    assert DisplayFormatter().format(int8.quantization)[0] == {"text/plain": str(int8.quantization)}

    report = int8.bench()
    shown, _ = DisplayFormatter().format(report)
    assert shown["text/plain"] == str(report)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<!doctype html><meta charset=utf-8>{shown['text/html']}")
    browser.open(notebook)
    assert browser.find_all(".layers") == []
    browser.driver.switch_to.frame(0)
    assert len(browser.find_all(".layers .row")) >= len(report.data["steps"]) > 0
    assert browser.console_errors() == []


@pytest.mark.parametrize(
    ("handler", "raised"),
    [(signal.default_int_handler, KeyboardInterrupt), (lambda *_: None, strop.Error)],
)
def test_ctrl_c_while_firmware_is_built(shapes, tmp_path, monkeypatch, handler, raised):
    monkeypatch.setenv("TMPDIR", str(tmp_path))

    def interrupt():
        while not any(tmp_path.glob("strop-*/*")):
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(raised):
        shapes.bench("cortex-m4", json=tmp_path / "report.json")
    signal.signal(signal.SIGINT, previous)
    assert list(tmp_path.iterdir()) == []


def test_eval_is_the_command(command, gestures, gestures_in_torch, samples, tmp_path):
    labels = np.array([gestures_in_torch(x)[0].argmax() for x in samples])
    labels[::4] = labels[::4] == 0
    np.save(tmp_path / "y.npy", labels)
    int8 = gestures.quantize(samples)
    report = int8.eval(samples[:, 0], labels, min_accuracy=0.8, html=tmp_path / "eval.html")

    assert (report.ok, report.data["float_accuracy"]) == (False, 0.75)
    assert report.html == (tmp_path / "eval.html").read_text()
    assert report.data == command.json(
        *("eval", TORCH_MODEL, "--calibrate", TORCH_CALIBRATION, "--input", TORCH_CALIBRATION),
        *("--labels", tmp_path / "y.npy", "--min-accuracy=0.8"),
        status=1,
    )
    assert int8.eval(samples, min_agreement=0.9).ok
    with pytest.raises(strop.Error, match=r"labels: its shape is \[3\]"):
        int8.eval(samples, [0, 1, 2])
    with pytest.raises(strop.Error, match="has no output 'other'"):
        int8.eval(samples, labels, output="other")


def test_an_input_far_outside_the_calibrated_range(gestures, samples):
    with pytest.warns(UserWarning, match="was calibrated on"):
        gestures.quantize(samples).run(20 * samples[0])
