"""Builds what `compile --package` writes for QEMU's boards, and runs it."""

import os
import re
import shutil
from dataclasses import dataclass, replace

import pytest

from testing.command import ROOT, output_of

SDKS = ["arduino", "esp-idf", "zephyr"]
STAND_INS = ROOT / "tests/mcu/packages/stand_ins"
QEMU_OPTIONS = "-display none -monitor none -serial none -nic none -semihosting-config enable=on"


def needed(program):
    return shutil.which(program) or pytest.skip(f"needs {program}")


@dataclass(frozen=True)
class Board:
    gcc: str
    flags: str = ""
    link_flags: str = ""
    start_up: str = ""
    emulator: str = ""

    def with_flags(self, flags):
        return replace(self, flags=f"{self.flags} {flags}")

    def compiler(self):
        return [needed(self.gcc), *self.flags.split()]

    def build(self, image, *arguments):
        rest = f"{self.start_up} {self.link_flags} -Wl,--gc-sections -lm".split()
        sections = ["-ffunction-sections", "-fdata-sections"]
        output_of(*self.compiler(), *sections, *arguments, *rest, "-o", image)
        return image

    def run(self, image):
        if not self.emulator:
            return output_of(image)
        program, *options = f"{self.emulator} {QEMU_OPTIONS} -kernel".split()
        printed = output_of(needed(program), *options, image, timeout=600)
        return re.sub(rf"{program}: warning: .*\n", "", printed)


def cortex_m(flags, machine, flash=0, ram=0x20000000):
    link_flags = f"-nostartfiles --specs=rdimon.specs -T{STAND_INS}/board/cortex_m.ld"
    link_flags += f" -Wl,--defsym=flash_origin={flash},--defsym=ram_origin={ram}"
    start_up = f"{STAND_INS}/board/cortex_m.c"
    emulator = f"qemu-system-arm -M {machine}"
    return Board("arm-none-eabi-gcc", f"-mthumb {flags}", link_flags, start_up, emulator)


def risc_v(flags):
    link_flags = "--oslib=semihost --crt0=semihost -Wl,--defsym=__stack_size=0x10000"
    link_flags += ",--defsym=__flash=0x80000000,--defsym=__flash_size=0x400000"
    link_flags += ",--defsym=__ram=0x80400000,--defsym=__ram_size=0x400000"
    emulator = "qemu-system-riscv32 -M virt -bios none"
    flags += " --specs=picolibc.specs"
    return Board("riscv64-unknown-elf-gcc", flags, link_flags, "", emulator)


M0_PLUS = cortex_m("-mcpu=cortex-m0plus", "mps2-an385")
M3 = cortex_m("-mcpu=cortex-m3", "mps2-an385")
# With the float ABI of Arduino's Nano 33 BLE.
M4 = cortex_m("-mcpu=cortex-m4 -mfloat-abi=softfp -mfpu=fpv4-sp-d16", "mps2-an386")
M7 = cortex_m("-mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16", "mps2-an500")
M23 = cortex_m("-mcpu=cortex-m23", "mps2-an505", 0x10000000, 0x38000000)
M33 = cortex_m("-mcpu=cortex-m33 -mfloat-abi=softfp", "mps2-an505", 0x10000000, 0x38000000)
M55 = cortex_m("-mcpu=cortex-m55 -mfloat-abi=hard", "mps3-an547")
RV32 = risc_v("-march=rv32imc -mabi=ilp32")
HOST = Board("gcc")


def build_sketch(libraries, sketch, board, folder):
    settings = {
        "gcc": needed(board.gcc),
        "flags": board.flags,
        "sources": board.start_up,
        "link_flags": f"{board.link_flags} -Wl,--gc-sections",
    }
    output_of(
        needed("arduino-builder"),
        *("-hardware", "/usr/share/arduino-builder", "-hardware", STAND_INS / "arduino/hardware"),
        *("-tools", "/usr/share/arduino-builder", "-libraries", libraries),
        *("-fqbn", "qemu:any:board", "-build-path", folder),
        *(f"-prefs=board.{key}={value}" for key, value in settings.items()),
        sketch,
    )


def build_project(project, board, folder):
    settings = {
        "CMAKE_SYSTEM_NAME": "Generic",
        "CMAKE_C_COMPILER": needed(board.gcc),
        "CMAKE_C_COMPILER_FORCED": "ON",
        "CMAKE_CXX_COMPILER_FORCED": "ON",
        "CMAKE_C_FLAGS": board.flags,
        "CMAKE_EXE_LINKER_FLAGS": f"{board.link_flags} -Wl,--gc-sections",
        "BOARD_SOURCES": board.start_up,
    }
    sdks = {"IDF_PATH": str(STAND_INS / "esp-idf"), "ZEPHYR_BASE": str(STAND_INS / "zephyr")}
    definitions = [f"-D{key}={value}" for key, value in settings.items()]
    output_of("cmake", "-GNinja", "-S", project, "-B", folder, *definitions, env=os.environ | sdks)
    output_of("cmake", "--build", folder, "--parallel", "1")


def build_example(sdk, package, board, folder):
    """The image of the package's own example, built by the package's own build files."""
    folder.mkdir()
    if sdk == "arduino":
        build_sketch(package.parent, package / "examples/SelfTest/SelfTest.ino", board, folder)
    else:
        examples = "samples" if sdk == "zephyr" else "examples"
        build_project(package / examples / "self_test", board, folder)
    return folder / "image.elf"
