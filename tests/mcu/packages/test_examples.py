"""Each package's own example builds without a warning, and its self-test passes under QEMU."""

import re

import pytest
from testing.command import ROOT, output_of
from testing.examples import INT8_MODEL, TORCH_CALIBRATION, TORCH_MODEL
from testing.packages import HOST, M0_PLUS, M4, RV32, SDKS, build_example, build_sketch

BOARDS = {"cortex-m0plus": M0_PLUS, "cortex-m4": M4, "rv32imc": RV32, "portable": HOST}
QUICK = [("arduino", "cortex-m4"), ("esp-idf", "rv32imc"), ("zephyr", "cortex-m0plus")]
MATRIX = [
    pytest.param(sdk, core, marks=[] if (sdk, core) in QUICK else pytest.mark.full)
    for sdk in SDKS
    for core in BOARDS
]


def check_log(log, name, core):
    assert log.startswith(f"{name} has the code for {core}\n")
    assert f" target={core} " in log
    assert log.endswith(f"{name}: PASS\n")


@pytest.mark.parametrize(("sdk", "core"), MATRIX)
def test_the_example_passes(strop, package_for, tmp_path, sdk, core):
    image = build_example(sdk, package_for(sdk), BOARDS[core], tmp_path / "build")
    log = BOARDS[core].run(image)
    check_log(log, "net", core)
    if core != "cortex-m4":  # QEMU lacks its counter. Each stand-in's clock takes steps of 4,800.
        (tmp_path / "log").write_text(log)
        report = strop.json("bench", "--from-log", tmp_path / "log", "--clock-mhz", 48)
        assert report["verified"] and report["estimated_cycles"] == 4800


WAKE_WORD = [ROOT / "examples/wake_word.pt2", "--stream", 640]
WAKE_WORD += ["--calibrate", ROOT / "examples/wake_word_calibration.npy"]
MEMORIES = ["--stepwise", "--separate-io", "--separate-state", "--fast-ram", 2052]
MODELS = {
    "float": [TORCH_MODEL],
    "float ends": [TORCH_MODEL, "--calibrate", TORCH_CALIBRATION, "--io", "float", *MEMORIES],
    "streamed": WAKE_WORD,
    "small": [INT8_MODEL, "--optimize", "flash"],
}


@pytest.mark.full
@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize("kind", MODELS)
def test_other_kinds_of_model(strop, tmp_path, sdk, kind):
    package = tmp_path / "libraries/model"
    verifies = sdk == SDKS[0]
    flags = ["--package", sdk, "-o", package] + ([] if verifies else ["--no-verify"])
    assert strop.json("compile", *MODELS[kind], *flags)["verified"] is (verifies or None)
    for core in ["cortex-m0plus", "cortex-m4", "rv32imc"]:
        # The flags of the firmware's own build must not reach the floats.
        board = BOARDS[core].with_flags("-ffast-math")
        check_log(board.run(build_example(sdk, package, board, tmp_path / core)), "model", core)


@pytest.mark.full
def test_the_example_tells_of_a_wrong_result(strop, classifier, tmp_path):
    package = tmp_path / "model"
    strop("compile", classifier, "--package", "zephyr", "--no-verify", "-o", package)
    code = package / "src/model_cortex_m4.inc"
    code.write_text(code.read_text().replace("model_step_0((int8_t *)arena);", ""))
    assert M4.run(build_example("zephyr", package, M4, tmp_path / "build")).endswith(": FAIL\n")


TWO_MODELS = """
#include <first.h>
#include <second.h>

static uint64_t arena[(FIRST_ARENA_BYTES + SECOND_ARENA_BYTES) / 8];
static void print_line(const char *text) { Serial.print(text); }

void setup() {
  first_benchmark(arena, print_line);
  second_benchmark(arena, print_line);
}

void loop() {}
"""


@pytest.mark.full
@pytest.mark.parametrize("core", ["cortex-m0plus", "cortex-m4", "rv32imc"])
def test_two_packages_in_one_sketch(strop, classifier, tmp_path, core):
    for name, model in [("first", classifier), ("second", INT8_MODEL)]:
        flags = ["--name", name, "--no-verify", "-o", tmp_path / "libraries" / name]
        strop("compile", model, "--package", "arduino", *flags)
    for folder in ("both", "build"):
        (tmp_path / folder).mkdir()
    (tmp_path / "both/both.ino").write_text(TWO_MODELS)
    build_sketch(
        tmp_path / "libraries", tmp_path / "both/both.ino", BOARDS[core], tmp_path / "build"
    )
    image = tmp_path / "build/image.elf"
    assert re.findall(r"mismatches=(\d+)", BOARDS[core].run(image)) == ["0", "0"]
    assert len(re.findall(r" \w+_step_0\b", output_of("nm", image))) == 2
