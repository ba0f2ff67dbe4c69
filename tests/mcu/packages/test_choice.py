"""The header picks the code by the compiler's macros, and describes the code that it picks."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from testing.command import CHIPS, CORES, output_of
from testing.examples import TORCH_MODEL
from testing.firmware import save_classifier
from testing.packages import HOST, M0_PLUS, M3, M4, M7, M23, M33, M55, RV32, Board, needed, risc_v
from testing.tflite_builder import Micro

XTENSA = Board("xtensa-lx106-elf-gcc", "-isystem /usr/lib/xtensa-lx106-elf/include")
CLANG_M4 = Board("clang-19", "--target=arm-none-eabi -mcpu=cortex-m4 -ffreestanding")
INTEGER_HELIUM = M55.with_flags("-mcpu=cortex-m55+nomve.fp")
FRAMES = "-fno-omit-frame-pointer"

# These run too.
CHOICES = {
    "m0plus": (M0_PLUS, "cortex-m0plus"),
    "m0plus frames": (M0_PLUS.with_flags(FRAMES), "cortex-m0plus"),
    "m23": (M23, "cortex-m0plus"),
    "m3": (M3, "cortex-m3"),
    "m33 without dsp": (M33.with_flags("-mcpu=cortex-m33+nodsp"), "cortex-m3"),
    "m33 bare": (replace(M33, flags="-mthumb -mcpu=cortex-m33+nodsp+nofp"), "cortex-m3"),
    "pico 2": (M33.with_flags("-march=armv8-m.main+fp+dsp -mcmse"), "cortex-m4"),
    "m4": (M4, "cortex-m4"),
    "m4 soft": (replace(M4, flags="-mthumb -mcpu=cortex-m4"), "cortex-m4"),
    "m4 frames": (M4.with_flags(FRAMES), "cortex-m4"),
    "m4 aligned": (M4.with_flags("-mno-unaligned-access"), "portable"),
    "m4 trapping": (M4.with_flags("-DCONFIG_TRAP_UNALIGNED_ACCESS=1"), "portable"),
    "m4 by request": (M4.with_flags("-DNET_PORTABLE -ffixed-r9"), "portable"),
    "m7": (M7, "cortex-m4"),
    "m33": (M33, "cortex-m4"),
    "m55": (M55, "cortex-m55"),
    "m55 integer": (INTEGER_HELIUM, "cortex-m55"),
    "m55 soft": (replace(M55, flags="-mthumb -mcpu=cortex-m55 -mfloat-abi=soft"), "cortex-m4"),
    "rv32imc": (RV32, "rv32imc"),
    "rv32imc frames": (RV32.with_flags(FRAMES), "rv32imc"),
    "rv32imafc": (risc_v("-march=rv32imafc -mabi=ilp32f"), "rv32imc"),
    "rv32e": (risc_v("-march=rv32emac -mabi=ilp32e"), "portable"),
    "rv32i": (risc_v("-march=rv32i -mabi=ilp32"), "portable"),
    "host": (HOST, "portable"),
}
CHOICES_NOT_RUN = {
    "m4 big-endian": (M4.with_flags("-mbig-endian"), "portable"),
    "m4 keeping r9": (M4.with_flags("-fPIC -msingle-pic-base"), "cortex-m3"),
    "m4 lending r9": (M4.with_flags("-fPIC -DNET_MAY_BORROW_R9"), "cortex-m4"),
    "r5": (M4.with_flags("-mcpu=cortex-r5"), "portable"),
    "rv64": (risc_v("-march=rv64imac -mabi=lp64"), "portable"),
    "clang": (CLANG_M4, "cortex-m4"),
}


def picked(board, package, name="net"):
    macros = output_of(*board.compiler(), "-E", "-dM", "-Werror=undef", package / f"src/{name}.h")
    return re.search(rf'{name.upper()}_CODE "(.*)"', macros)[1]


def test_the_compilers_macros_pick_the_code(package_for):
    choices = CHOICES | CHOICES_NOT_RUN
    actual = {case: picked(board, package_for("arduino")) for case, (board, _) in choices.items()}
    assert actual == {case: core for case, (_, core) in choices.items()}


# As firmware would call it, with an arena of no more than the header's size and alignment.
PROGRAM = r"""
#include <stdio.h>
#include <string.h>

#include "net.h"

static const int8_t image[] = {IMAGE};
static struct {
  uint64_t before[8], arena[NET_ARENA_BYTES / 8], after[8];
} ram, untouched;

int main(void) {
  net_reset(ram.arena);
  memcpy(net_input(ram.arena, 0), image, NET_INPUT_0_BYTES);
  int stack = 0;
#if defined(__arm__) || defined(__riscv)
  volatile uint32_t *top;
#ifdef __arm__
  __asm__ volatile("mov %0, sp" : "=r"(top));
#else
  __asm__ volatile("mv %0, sp" : "=r"(top));
#endif
  for (int word = 1; word <= 1024; ++word) top[-word] = 0x5eed5eed;
  net_run(ram.arena);
  for (stack = 4096; top[-stack / 4] == 0x5eed5eed;) stack -= 4;
#else
  net_run(ram.arena);
#endif
  if (stack > NET_STACK_BYTES) printf("%d bytes of stack\n", stack);
  if (memcmp(ram.before, untouched.before, 64) || memcmp(ram.after, untouched.after, 64)) return 1;
  const int8_t *scores = net_output(ram.arena, 0);
  for (int i = 0; i < NET_OUTPUT_0_ELEMENTS; ++i) printf("%d ", scores[i]);
  return NET_ARENA_BYTES % 8 != 0 || NET_ARENA_ALIGN != 8;
}
"""


def check_program(package, model, board, folder):
    """Returns an image that gives TFLite Micro's bytes."""
    micro = Micro(model)
    (image,) = micro.random_inputs(np.random.default_rng(0))
    (folder / "main.c").write_text(PROGRAM.replace("IMAGE", ",".join(map(str, image.ravel()))))
    sources = [f"-I{package}/src", folder / "main.c", package / "src/net.c"]
    built = board.build(folder / "image.elf", "-Os", "-Wall", "-Wextra", "-Werror", *sources)
    assert board.run(built).split() == list(map(str, micro([image])[0].ravel()))
    return built


@pytest.mark.parametrize(
    "case",
    [case if case == "host" else pytest.param(case, marks=pytest.mark.full) for case in CHOICES],
)
def test_the_header_is_right_for_the_code(package_for, classifier, tmp_path, case):
    board, core = CHOICES[case]
    image = check_program(package_for("arduino"), classifier, board, tmp_path)
    symbols = output_of("nm", image)
    assert re.findall(r"net_run_(\w+)_0x", symbols) == [core.replace("-", "_")]
    assert "self_test" not in symbols
    if board.gcc == M4.gcc:
        code = output_of("arm-none-eabi-objdump", "-d", "-marmv8.1-m.main", image)
        assert ("\tvmla" in code or "\tvmlava" in code) == (core == "cortex-m55")
        assert core == "cortex-m55" or ("\tsmlad" in code) == (core == "cortex-m4")


@pytest.mark.full
@pytest.mark.parametrize("level", ["-O0", "-Og"])
@pytest.mark.parametrize("case", ["m0plus frames", "m4 frames", "m55", "rv32imc frames"])
def test_a_debug_build_passes(package_for, tmp_path, case, level):
    board, package = CHOICES[case][0], package_for("esp-idf")
    (tmp_path / "start.c").write_text("void app_main(void); int main(void) { app_main(); }")
    sources = [
        tmp_path / "start.c",
        package / "examples/self_test/main/main.c",
        package / "src/net.c",
    ]
    image = board.build(tmp_path / "image.elf", level, f"-I{package}/src", *sources)
    assert board.run(image).endswith("net: PASS\n")


@pytest.mark.parametrize(
    ("target", "core"),
    [("rp2040", "cortex-m0plus"), pytest.param("stm32l4r5", "cortex-m4", marks=pytest.mark.full)],
)
def test_an_image_holds_the_plain_code_and_no_other(strop, classifier, tmp_path, target, core):
    board, flags = CHOICES[core.removeprefix("cortex-")][0], ["--target", target, "--no-verify"]
    strop("compile", classifier, *flags, "--package", "zephyr", "-o", tmp_path)
    strop("compile", classifier, *flags, "--with-benchmark", "-o", tmp_path / "plain")
    code = tmp_path / f"src/model_{core.replace('-', '_')}.inc"
    assert code.read_text() == (tmp_path / "plain/model.c").read_text()
    seen = output_of(*board.compiler(), "-M", tmp_path / "src/model.c")
    assert re.findall(r"\w+\.inc", seen) == [code.name]


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "case"),
    [
        *[(target, "m4") for target in ["cortex-m7", "rp2350"]],
        *[(target, "m0plus") for target in ["cortex-m0", "cortex-m23"]],
        *[(target, "rv32imc") for target in ["rv32imafc", "esp32c3"]],
        ("cortex-m85", "m55"),
    ],
)
def test_a_targets_plan_runs_on_all_its_family(strop, classifier, tmp_path, target, case):
    flags = ["--package", "arduino", "--target", target, "--no-verify"]
    strop("compile", classifier, *flags, "--name", "net", "-o", tmp_path / "net")
    check_program(tmp_path / "net", classifier, CHOICES[case][0], tmp_path)


@pytest.mark.full
def test_every_core_and_chip_has_a_family(strop, classifier, tmp_path):
    for target in CORES + CHIPS:
        flags = ["--package", "arduino", "--target", target, "--no-verify", "-o", tmp_path]
        code = strop.json("compile", classifier, *flags)["package"]["code"]
        assert target in [entry["target"] for entry in code]
        assert len(code) == (1 if target == "portable" else 6)
        assert picked(HOST, tmp_path, "model") == "portable"


@pytest.mark.full
@pytest.mark.parametrize("case", [case for case in CHOICES_NOT_RUN if case != "clang"])
def test_whatever_is_picked_builds(package_for, case):
    source = package_for("arduino") / "src/net.c"
    output_of(*CHOICES_NOT_RUN[case][0].compiler(), "-Os", "-c", source, "-o", "/dev/null")


@pytest.mark.full
def test_an_xtensa_gets_the_portable_code(package_for, tmp_path):
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-c", "-o", tmp_path / "net.o"]
    output_of(*XTENSA.compiler(), *flags, package_for("esp-idf") / "src/net.c")
    assert "T net_run_portable" in output_of(needed("xtensa-lx106-elf-nm"), tmp_path / "net.o")


@pytest.mark.full
def test_floats_pass_over_integer_only_helium(strop, tmp_path):
    strop("compile", TORCH_MODEL, "--package", "arduino", "--no-verify", "-o", tmp_path)
    assert picked(M55, tmp_path, "model") == "cortex-m55"
    assert picked(INTEGER_HELIUM, tmp_path, "model") == "cortex-m4"
    output_of(*INTEGER_HELIUM.compiler(), "-Os", "-c", tmp_path / "src/model.c", "-o", "/dev/null")


@pytest.mark.full
def test_files_that_pick_differently_do_not_link(package_for, tmp_path):
    sources = package_for("arduino") / "src"
    main = '#define NET_PORTABLE\n#include "net.h"\nint main(void) { return net_run(0); }'
    (tmp_path / "main.c").write_text(main)
    command = [*RV32.compiler(), f"-I{sources}", tmp_path / "main.c", sources / "net.c"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert "undefined reference to `net_run_portable_" in result.stderr


def test_two_models_of_one_name_do_not_link(strop, classifier, tmp_path):
    """ESP-IDF makes a static library of each component. Their headers may even be the same."""
    retrained = save_classifier(tmp_path / "retrained.tflite", 1)
    (tmp_path / "use.c").write_text('#include "model.h"\nint USE(void) { return model_run(0); }')
    for use, model in [("main", classifier), ("other", retrained)]:
        flags = ["--package=esp-idf", "--target=portable", "--no-verify", "-o", tmp_path / use]
        strop("compile", model, *flags)
        output_of("gcc", "-c", f"{use}/src/model.c", cwd=tmp_path)
        output_of("ar", "rcs", f"{use}.a", "model.o", cwd=tmp_path)
        caller = [f"-I{use}/src", f"-DUSE={use}", "use.c", "-o", f"{use}.o"]
        output_of("gcc", "-c", *caller, cwd=tmp_path)
    command = ["gcc", "main.o", "other.o", "main.a", "other.a"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert "multiple definition of `model_reset'" in result.stderr
