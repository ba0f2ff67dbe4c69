"""Runs the strop program as a user would."""

import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from testing.places import ROOT

SEED = int(os.environ.get("STROP_TEST_SEED", "1"))
CORES = [
    *(f"cortex-{name}" for name in ["m0", "m0plus", "m23", "m3", "m4", "m7", "m33", "m55", "m85"]),
    "rv32imc",
    "rv32imafc",
    "portable",
]
CHIPS = ["stm32l4r5", "stm32l4r5-single-bank", "stm32f407", "stm32u575", "stm32h7a3", "stm32g0b1"]
CHIPS += ["nrf52840", "nrf5340", "rp2040", "rp2350", "esp32c3"]


def seeds(quick, full):
    """The seeds of a property test: `full` of them under `make test-full`, else `quick`."""
    first = SEED * 100_000
    return range(first, first + (full if "STROP_TEST_FULL" in os.environ else quick))


class Strop:
    def __init__(self, program):
        self.program = program

    def __call__(self, *arguments, status=0, env=None, cwd=None, timeout=900):
        """Runs a command and checks its exit status, unless `status` is None."""
        result = subprocess.run(
            [self.program, *map(str, arguments)],
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
            cwd=cwd,
            timeout=timeout,
            check=False,
        )
        assert status in (None, result.returncode), (
            f"exit {result.returncode} from {result.args}\n{result.stdout}{result.stderr}"
        )
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", "-", **options).stdout)

    def error(self, *arguments, **options):
        """The message of a command that must refuse its input."""
        return self(*arguments, status=2, **options).stderr

    def infer(self, model, inputs, *arguments):
        """The outputs of `strop run` for a list of arrays."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            flags = []
            for index, array in enumerate(inputs):
                np.save(folder / f"input_{index}.npy", array)
                flags += ["--input", folder / f"input_{index}.npy"]
            self("run", model, *flags, "--output", folder, *arguments)
            count = len(list(folder.glob("output_*.npy")))
            return [np.load(folder / f"output_{index}.npy") for index in range(count)]


def built_program():
    return Strop(Path(os.environ.get("STROP", ROOT / "build/release/strop")).resolve())


def output_of(*command, **options):
    """What any other program prints. It must succeed."""
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def heed_ctrl_c():
    """For `preexec_fn`: tests that a shell started in the background pass on an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
