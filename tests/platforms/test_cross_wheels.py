"""The cross-built wheels, in conda-forge's Python for each platform."""

import shutil
import sys
from pathlib import Path

import pytest
from testing.command import ROOT, output_of
from testing.examples import INT8_MODEL
from testing.places import CACHE
from testing.platforms import RUNNERS

pytestmark = pytest.mark.full

VERSION = "3.12"
# Each platform's name for conda, and its interpreter.
PYTHONS = {"windows": ("win-64", "python.exe")}
# Later ones call functions that wine 8 lacks.
NUMPY = "numpy==1.26.4"


def python_for(platform):
    folder = CACHE / platform / f"python-{VERSION}"
    name, interpreter = PYTHONS[platform]
    if not (folder / interpreter).exists():
        micromamba = shutil.which("micromamba") or pytest.skip("needs micromamba")
        create = [micromamba, "create", "--yes", "--prefix", folder, "--platform", name]
        output_of(*create, "--override-channels", "--channel", "conda-forge", f"python={VERSION}")
    return [*RUNNERS[platform], folder / interpreter]


def test_the_wheel(platform, other, tmp_path, monkeypatch):
    python = python_for(platform)
    (wheel,) = ROOT.glob(f"build/{platform}/strop-*-cp312-abi3-*.whl")
    tags = {wheel.stem.split("-")[-1].split(".")[0]}
    pip = [sys.executable, "-m", "pip", "install", "--no-compile", "--only-binary=:all:"]
    pip += [f"--python-version={VERSION}", *(f"--platform={tag}" for tag in tags)]
    output_of(*pip, "--target", tmp_path / "site", wheel, NUMPY)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", "site")
    output_of(*python, ROOT / "tests/python/use_package.py", ROOT / "examples")

    compile_into = ["compile", INT8_MODEL, "--target", "cortex-m4", "--no-verify", "-o"]
    other(*compile_into, "program")
    output_of(*python, "-m", "strop", *compile_into, "模型")
    assert Path("模型/model.c").read_bytes() == Path("program/model.c").read_bytes()
    assert '"verified": true' in output_of(*python, "-m", "strop", "bench", INT8_MODEL, "--json=-")
