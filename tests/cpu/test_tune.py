"""`--tune` and its cache, as a user meets them."""

import os
import subprocess

import pytest
from testing.command import ROOT

MODEL = sorted((ROOT / "examples").rglob("*.tflite"))[0]


def start_tuning(strop, cache, *flags):
    return subprocess.Popen(
        [strop.program, "inspect", MODEL, "--tune", "--explain", *flags],
        env=os.environ | {"XDG_CACHE_HOME": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    explanation, warnings = process.communicate()
    assert process.returncode == 0, warnings
    assert "measured" in explanation
    return explanation, warnings


def cache_file(cache):
    (path,) = (cache / "strop/tuning").iterdir()
    return path


def test_a_second_run_repeats_the_first_from_the_cache(strop, tmp_path):
    first = finish(start_tuning(strop, tmp_path))
    written = cache_file(tmp_path).stat().st_mtime_ns
    assert finish(start_tuning(strop, tmp_path)) == (first[0], "")
    assert cache_file(tmp_path).stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda text: b"", "cut short"),
        (lambda text: text[:-9], "cut short"),
        (lambda text: b"\x00\xff\n\xfe\n", "does not start with"),
        (lambda text: text.replace(b"cache 1", b"cache 99"), "does not start with"),
        (lambda text: text.replace(b"\n", b"\nZ80 ", 1), "another CPU"),
        (lambda text: text + b"nan\tstep\n", "is damaged"),
    ],
)
def test_a_bad_cache_is_ignored_and_replaced(strop, tmp_path, damage, reason):
    finish(start_tuning(strop, tmp_path))
    path = cache_file(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    _, warnings = finish(start_tuning(strop, tmp_path))
    assert f"ignoring the tuning cache {path}" in warnings
    assert reason in warnings
    assert finish(start_tuning(strop, tmp_path))[1] == ""


def test_two_processes_tune_at_once(strop, tmp_path):
    processes = [start_tuning(strop, tmp_path, "--optimize", goal) for goal in ["balanced", "ram"]]
    results = [finish(process) for process in processes]
    for goal, (explanation, _) in zip(["balanced", "ram"], results, strict=True):
        assert finish(start_tuning(strop, tmp_path, "--optimize", goal)) == (explanation, "")


def test_a_cache_that_cannot_be_written_only_warns(strop, tmp_path):
    (tmp_path / "strop").write_text("a file where the folder should be")
    assert "not kept" in finish(start_tuning(strop, tmp_path))[1]
