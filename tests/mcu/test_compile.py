"""`strop compile` runs what it is about to write, and the code tells firmware of a bad index."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from testing.firmware import build
from testing.tflite_builder import Model, options

M4 = ["--target", "cortex-m4"]
NO_TOOLS = {"PATH": ""}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_code_is_run_first_and_is_the_same_without_that(strop, classifier, tmp_path):
    measured = strop.json("bench", classifier, *M4)
    report = strop.json("compile", classifier, *M4, "-o", tmp_path / "run")
    assert report["verified"] is True
    for key in ("ram_bytes", "flash_bytes"):
        assert measured[key] == report[key] <= report[f"estimated_{key}"]

    asked = strop("compile", classifier, *M4, "--no-verify", "-o", tmp_path / "asked")
    assert "Nothing was run, since --no-verify was given\n" in asked.stdout
    bare = strop("compile", classifier, *M4, "-o", tmp_path / "bare", env=NO_TOOLS)
    assert "Nothing was run, since arm-none-eabi-gcc is not installed\n" in bare.stdout
    assert contents(tmp_path / "run") == contents(tmp_path / "asked") == contents(tmp_path / "bare")


def test_the_c_library_is_found_by_a_path_as_on_windows(strop, classifier, tmp_path):
    # As gcc does on Windows, this one puts a backslash before the header's name.
    gcc = tmp_path / "arm-none-eabi-gcc"
    gcc.write_text(
        f'#!/bin/sh\n{shutil.which(gcc.name)} "$@" | '
        r"sed 's|/string\.h|\\\\string.h|'"
    )
    gcc.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert strop.json("compile", classifier, *M4, "-o", tmp_path / "c", env=env)["verified"]


def test_a_model_that_gives_only_nan_is_told_both_ways_out(strop, tmp_path):
    model = Model()
    nan = model.constant(np.full(4, np.nan, np.float32))
    model.add(
        "ADD", [model.input([4], np.float32), nan], model.output([4], np.float32), options("Add")
    )
    command = ["compile", model.save(tmp_path / "nan.tflite"), *M4, "-o", tmp_path / "out"]
    words = strop(*command, status=1).stdout.split()
    assert "--input." in words and "--no-verify" in words
    assert not (tmp_path / "out/model.c").exists()
    strop(*command, "--no-verify")
    assert (tmp_path / "out/model.c").exists()


def test_code_that_gives_other_results_is_not_written(strop, classifier, tmp_path):
    compiler = tmp_path / "gcc-that-miscompiles"
    spoil = "sed -i 's/\"smlad /\"smlsd /' model/model.c 2>/dev/null"
    compiler.write_text(f'#!/bin/sh\n{spoil}\nexec arm-none-eabi-gcc "$@"\n')
    compiler.chmod(0o755)
    environment = {"STROP_ARM_CC": os.fspath(compiler)}
    result = strop("compile", classifier, *M4, "-o", tmp_path / "out", env=environment, status=1)
    assert "Not verified, so nothing was written" in result.stdout
    assert not (tmp_path / "out").exists()


def test_a_model_too_large_to_emulate_is_written(strop, tmp_path):
    model, shape = Model(), (1, 5_000_000)
    model.add("ABS", [model.input(shape, np.float32)], model.output(shape, np.float32))
    result = strop("compile", model.save(tmp_path / "model.tflite"), *M4, "-o", tmp_path)
    assert "Nothing was run, since the model is too large to emulate\n" in result.stdout
    assert (tmp_path / "model.c").exists()


@pytest.mark.parametrize("resource", ["ram", "flash"])
def test_a_budget_is_judged_by_the_build(strop, classifier, tmp_path, resource):
    def within(limit, name, *flags, **expectations):
        words = [*M4, *([f"--max-{resource}", limit] if limit else []), *flags]
        return strop.json("compile", classifier, *words, "-o", tmp_path / name, **expectations)

    used = within(None, "default")[f"{resource}_bytes"]
    assert within(used, "exactly")["budgets"][0]["used"] == used
    assert within(used, "by_estimate", "--no-verify", status=1)["budgets"][0]["used"] > used
    assert contents(tmp_path / "default") == contents(tmp_path / "exactly")
    assert contents(tmp_path / "default") == contents(tmp_path / "by_estimate")
    assert within(used - 1, "smaller")[f"{resource}_bytes"] < used


def test_an_impossible_budget_is_no_slower_than_its_goal(strop, classifier):
    smallest = strop.json("bench", classifier, *M4, "--optimize", "flash")
    hopeless = strop.json("bench", classifier, *M4, "--max-flash", 1, status=1)
    assert hopeless["estimated_cycles"] < 1.1 * smallest["estimated_cycles"]


@pytest.fixture
def lookup(tmp_path):
    model = Model()
    table = model.constant(np.arange(12, dtype=np.float32).reshape(4, 3))
    rows = model.output((2, 3), np.float32)
    model.add("GATHER", [table, model.input((2,), np.int32)], rows, options("Gather"))
    return model.save(tmp_path / "lookup.tflite")


CALLER = """
#include <stdlib.h>
#include "model.h"
int main(int count, char **words) {
  static int arena[MODEL_ARENA_BYTES / 4];
  for (int i = 1; i < count; ++i) ((int *)model_input(arena, 0))[i - 1] = atoi(words[i]);
  return model_run(arena);
}
"""


def test_firmware_can_tell_that_an_index_is_out_of_range(strop, lookup, tmp_path):
    strop("compile", lookup, "--target", "cortex-m0plus", "-o", tmp_path)
    (tmp_path / "main.c").write_text(CALLER)
    build("cc", tmp_path / "main.c", tmp_path / "model.c", "-o", tmp_path / "main")
    for index, status in [(3, 0), (4, 1), (-1, 1), (2**31 - 1, 1), (-(2**31), 1)]:
        words = [tmp_path / "main", "0", str(index)]
        assert subprocess.run(words, check=False).returncode == status, index


@pytest.mark.parametrize("target", ["host", "cortex-m0plus", "cortex-m55"])
def test_run_fails_on_an_index_out_of_range(strop, lookup, tmp_path, target):
    np.save(tmp_path / "indices.npy", np.array([1, 4], np.int32))
    message = strop.error("run", lookup, "--target", target, "--input", tmp_path / "indices.npy")
    assert "Gather 'gather_1'" in message
    assert "index 4" in message


def test_the_reported_index_fails_on_a_core(strop, shared):
    folder = shared / "faults/index_out_of_range"
    assert "index 7" in strop.error(
        "run", folder / "model.onnx", *M4, "--input", folder / "input_0.npy"
    )


@pytest.mark.full
@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m55"])
def test_weights_too_large_for_the_emulated_flash_still_run(strop, tmp_path, target):
    model, rng = Model(), np.random.default_rng(0)
    weights = model.constant(rng.integers(-127, 128, (1200, 4096), np.int8), 1e-4)
    x = model.input((1, 4096), np.int8, 0.05, 3)
    model.add("FULLY_CONNECTED", [x, weights, None], model.output((1, 1200), np.int8, 0.05, 0))
    result = strop.json("bench", model.save(tmp_path / "model.tflite"), "--target", target)
    assert result["verified"]
    assert result["flash_bytes"] > 1200 * 4096 > 100 * result["ram_bytes"]
