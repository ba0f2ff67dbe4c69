"""`--cache` starts from what it kept, and only while that is whole and up to date."""

import os
import platform
import resource
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from testing.closeness import assert_agree
from testing.command import SEED, Strop
from testing.examples import INT8_MODEL, TORCH_CALIBRATION, TORCH_MODEL

RANDOM = np.random.default_rng(SEED)
IMAGE = RANDOM.standard_normal((1, 16, 12, 12), dtype=np.float32)


def layers(channels=24, opset=17, gain=1):
    """Two convolutions with fresh weights, and a product with a constant that nothing packs."""
    shapes = {"w": (channels, 16, 3, 3), "v": (8, channels, 1, 1), "c": (1, 8, 10, 10)}
    weights = [
        numpy_helper.from_array(gain * RANDOM.standard_normal(shape, dtype=np.float32), name)
        for name, shape in shapes.items()
    ]
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["a"]),
        helper.make_node("Conv", ["a", "v"], ["b"]),
        helper.make_node("Mul", ["b", "c"], ["y"]),
    ]
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, IMAGE.shape)
    y = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, shapes["c"])
    graph = helper.make_graph(nodes, "layers", [x], [y], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


@pytest.fixture
def model(tmp_path):
    onnx.save(layers(), tmp_path / "layers.onnx")
    return tmp_path / "layers.onnx"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "made" / "cache"


def check_run(strop, model, cache):
    [expected] = onnxruntime.InferenceSession(model).run(None, {"x": IMAGE})
    [actual] = strop.infer(model, [IMAGE], "--cache", cache)
    assert_agree(actual, expected)


def versions_in(cache):
    """A file that was written again has another."""
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in cache.iterdir()}


def contents_of(cache):
    return {path.name: path.read_bytes() for path in cache.iterdir()}


VARIANTS = [
    [],
    ["--threads", "2"],
    ["--optimize", "ram"],
    ["--prefer", "native/gemm"],
    ["--prefer", "reference"],
    ["--stream", "4"],
    ["--calibrate", TORCH_CALIBRATION],
]


@pytest.mark.parametrize(("source", "variants"), [(TORCH_MODEL, VARIANTS), (INT8_MODEL, [[]])])
def test_each_set_of_flags_keeps_its_own_files_and_its_bytes(strop, cache, source, variants):
    def outputs(*flags):
        return [output.tobytes() for output in strop.infer(source, [], *flags)]

    expected = [outputs(*flags) for flags in variants]
    assert [outputs(*flags, "--cache", cache) for flags in variants] == expected
    filled = versions_in(cache)
    assert len(filled) == 1 + len(variants)
    assert [outputs(*flags, "--cache", cache) for flags in variants] == expected
    assert versions_in(cache) == filled


def test_a_cut_model_is_another_model(strop, model, cache):
    check_run(strop, model, cache)
    assert strop.infer(model, [IMAGE], "--outputs=a", "--cache", cache)[0].shape == (1, 24, 10, 10)
    check_run(strop, model, cache)


def test_each_way_to_read_a_file_is_another_model(strop, tmp_path, cache):
    model = tmp_path / "sum.onnx"
    text = "sum (float[n] x, float[1] s) => (float[n] y, float[1] t) { y = Add(x, s) t = Cos(s) }"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {text}'), model)
    constant = tmp_path / "s.npy"
    for value, flags in [
        (0, ["--shape=x=2"]),
        (0, ["--shape=x=3"]),
        (0, ["--shape=x=3", "--state=s=t"]),
        (1, ["--shape=x=3", f"--const=s={constant}"]),
        (2, ["--shape=x=3", f"--const=s={constant}"]),
    ]:
        np.save(constant, np.float32([value]))
        expected = strop("run", model, *flags).stdout
        for _ in range(2):
            assert strop("run", model, *flags, "--cache", cache).stdout == expected


def test_reports_are_those_without_a_cache(strop, cache):
    expected = strop.json("inspect", TORCH_MODEL, "--explain")
    for _ in range(2):
        assert strop.json("inspect", TORCH_MODEL, "--explain", "--cache", cache) == expected
    assert "verified" in strop("bench", TORCH_MODEL, "--cache", cache).stdout


def test_the_reader_s_warnings_are_repeated(strop, model, cache):
    onnx.save(layers(opset=99), model)
    for _ in range(2):
        assert strop("run", model, "--cache", cache).stderr.count("opset 99") == 1


@pytest.mark.parametrize("changed", ["layers.onnx", "layers.data"])
def test_new_weights_count_though_size_and_date_stay(strop, tmp_path, cache, changed):
    def save(folder):
        folder.mkdir()
        external = changed.endswith("data")
        path = folder / "layers.onnx"
        onnx.save(layers(), path, save_as_external_data=external, location="layers.data")
        return path

    model, retrained = save(tmp_path / "old"), save(tmp_path / "new")
    check_run(strop, model, cache)
    names = versions_in(cache).keys()

    path = model.with_name(changed)
    before = path.stat()
    path.write_bytes(retrained.with_name(changed).read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    check_run(strop, model, cache)
    assert versions_in(cache).keys() == names

    path.unlink()
    assert changed in strop.error("run", model, "--cache", cache)


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[:-100],
    "flipped": lambda data: data[:-500] + bytes([data[-500] ^ 64]) + data[-499:],
    "of a later format": lambda data: data[:20] + b"\2" + data[21:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_made_again(strop, model, cache, damage):
    check_run(strop, model, cache)
    whole = contents_of(cache)
    for name, data in whole.items():
        (cache / name).write_bytes(DAMAGE[damage](data))
        check_run(strop, model, cache)
        assert contents_of(cache) == whole


def test_another_model_s_file_is_not_taken(strop, model, cache, tmp_path):
    onnx.save(layers(), tmp_path / "other.onnx")
    check_run(strop, tmp_path / "other.onnx", cache)
    check_run(strop, model, cache)
    for kind in ("graph", "weights"):
        shutil.copy(next(cache.glob(f"other-*.{kind}")), next(cache.glob(f"layers-*.{kind}")))
        check_run(strop, model, cache)


def test_processes_fill_it_at_once(strop, model, cache):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: check_run(strop, model, cache), range(4)))
    filled = versions_in(cache)
    check_run(strop, model, cache)
    assert versions_in(cache) == filled
    assert len(filled) == 2


@pytest.mark.full
def test_killed_writers_leave_one_file_until_the_next(strop, model, cache):
    onnx.save(layers(channels=40_000, gain=0.01), model)
    unfinished = cache / "strop-unfinished.tmp"
    for _ in range(3):
        unfinished.unlink(missing_ok=True)
        with subprocess.Popen([strop.program, "run", model, "--cache", cache]) as process:
            while not unfinished.exists() and process.poll() is None:
                time.sleep(0.0005)
            process.kill()
    check_run(strop, model, cache)
    assert sorted(path.suffix for path in cache.iterdir()) == [".graph", ".weights"]


@pytest.mark.full
def test_another_cpu_packs_for_itself(strop, model, cache, tmp_path):
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("needs qemu-x86_64 on such a CPU")
    older = tmp_path / "older"
    older.write_text(f'#!/bin/sh\nexec qemu-x86_64 -cpu Nehalem "{strop.program}" "$@"\n')
    older.chmod(0o755)
    check_run(strop, model, cache)
    [ours] = cache.glob("*.weights")
    check_run(Strop(older), model, cache)
    [theirs] = set(cache.glob("*.weights")) - {ours}
    shutil.copy(theirs, ours)
    check_run(strop, model, cache)


def test_a_place_that_cannot_hold_it_is_an_error(strop, model, cache):
    assert "this is not a folder" in strop.error("run", model, "--cache", model)
    assert "Not a directory. Choose another" in strop.error("run", model, "--cache", model / "x")
    assert "--cache applies to the host" in strop.error(
        "run", model, "--cache", cache, "--target", "cortex-m4"
    )

    full = subprocess.run(
        [strop.program, "run", model, "--cache", cache],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert full.returncode == 2
    assert f"--cache {cache}: cannot write" in full.stderr
    assert not list(cache.iterdir())
