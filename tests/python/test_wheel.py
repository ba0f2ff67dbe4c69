"""The package as pip installs it, in new environments outside the checkout."""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from testing.command import ROOT, output_of
from testing.examples import INT8_MODEL
from torch import nn

PEERS = ["torch", "executorch.runtime", "onnxruntime"]


@pytest.fixture(scope="module")
def wheel():
    (path,) = ROOT.glob("build/dist/strop-*.whl")  # From `make wheel`.
    return path


def find_python(version):
    """From PATH or from pyenv, whose stand-ins in PATH run only the version that was chosen."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    found = [*pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")]
    return found[0] or pytest.skip(f"needs Python {version}")


def install(folder, requirement, python=sys.executable):
    output_of(python, "-m", "venv", "--without-pip", folder)
    pip = [python, "-m", "pip", "--python", folder / "bin/python"]
    output_of(*pip, "install", "--no-compile", requirement, cwd=folder)
    listed = output_of(*pip, "freeze").splitlines()
    assert {re.match(r"\w+", line)[0] for line in listed} == {"numpy", "strop"}


def check_the_command(folder):
    from executorch.devtools import Inspector

    bench = [folder / "bin/strop", "bench", INT8_MODEL, "--json", "report.json"]
    output_of(*bench, "--prefer", "xnnpack", "--etdump", "profile.etdp", cwd=folder)
    assert json.loads((folder / "report.json").read_text())["verified"]
    events = Inspector(str(folder / "profile.etdp")).event_blocks[0].events
    assert any(event.name.startswith("Convolution") for event in events)

    for target in ["rv32imc", "cortex-m4"]:
        output_of(*bench, "--target", target, cwd=folder)
        report = json.loads((folder / "report.json").read_text())
        assert report["verified"] and report["instructions"] > 0
    return report


def test_installing_the_wheel(command, wheel, tmp_path):
    install(tmp_path, wheel)
    # The same cycles mean that QEMU took the plugin from the wheel too.
    assert check_the_command(tmp_path) == command.json("bench", INT8_MODEL, "--target", "cortex-m4")

    activated = os.environ | {"PATH": f"{tmp_path}/bin:/usr/bin"}
    firmware = ["-S", ROOT / "examples/firmware", "--toolchain", "cortex-m4.cmake", "-GNinja"]
    output_of("cmake", *firmware, "-B", tmp_path / "firmware", env=activated)
    assert "PASS" in output_of("cmake", "--build", tmp_path / "firmware", "--target", "run")

    python = tmp_path / "bin/python"
    imports = output_of(python, "-X", "importtime", "-m", "strop", "--version")
    assert "strop._core" in imports and "numpy" not in imports

    (tmp_path / "user.py").write_text(
        "import strop\n"
        "reveal_type(strop.load('m.pt2').run([1.0])[0])\n"
        "reveal_type(strop.load('m.pt2').quantize([]).bench('host', max_ram='8K').ok)\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python]
    revealed = output_of(*mypy, "user.py", cwd=tmp_path)
    assert "ndarray" in revealed and 'bool"' in revealed


@pytest.mark.full
def test_installing_from_git(tmp_path, monkeypatch):
    # With the flags and relative paths of the tested build, the objects come from ccache.
    for name, value in {
        "CC": "cc",
        "CXX": "c++",
        "CCACHE_BASEDIR": tmp_path,
        "CCACHE_NOHASHDIR": 1,
        "CMAKE_ARGS": "-DSTROP_WERROR=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        "PYTHONCOERCECLOCALE": 0,
        "SKBUILD_BUILD_DIR": "build/wheel",
        "TMPDIR": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))
    if "LANG" not in os.environ:
        monkeypatch.delenv("LC_CTYPE", raising=False)  # Python has set it.
    install(tmp_path, f"git+{ROOT.as_uri()}")
    check_the_command(tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_one_wheel_serves_every_later_python(version, tmp_path):
    (wheel,) = ROOT.glob("build/abi3/strop-*-cp312-abi3-*.whl")  # From `make wheel-abi3`.
    install(tmp_path, wheel, find_python(version))
    check_the_command(tmp_path)
    output_of(
        tmp_path / "bin/python",
        Path(__file__).with_name("use_package.py"),
        ROOT / "examples",
        cwd=tmp_path,
    )


def test_the_wheel_is_self_contained(wheel, tmp_path):
    platform = re.search(r"manylinux_\d+_\d+_[a-z0-9_]+", wheel.name)[0]
    verdict = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert f'is consistent with the following platform tag: "{platform}"' in verdict

    zipfile.ZipFile(wheel).extractall(tmp_path)
    notices = {path.name.removesuffix("t64") for path in tmp_path.glob("*.dist-info/licenses/*")}
    assert {"xnnpack", "cpuinfo", "nanobind", "libssl3"} <= notices
    (core,) = tmp_path.glob("strop/_core*.so")
    assert output_of("nm", "--dynamic", "--defined-only", "-j", core).split() == ["PyInit__core"]
    assert not re.search("xnn_|pthreadpool", output_of("nm", "--dynamic", *tmp_path.rglob("*.so*")))


def test_beside_other_runtimes(wheel, tmp_path):
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower

    module = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU()).eval()
    x = torch.randn(1, 3, 12, 12)
    program = torch.export.export(module, (x,))
    torch.export.save(program, tmp_path / "m.pt2")
    torch.onnx.export(module, (x,), tmp_path / "m.onnx", input_names=["x"])
    lowered = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()])
    (tmp_path / "m.pte").write_bytes(lowered.to_executorch().buffer)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", module(x).detach())

    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    script = [sys.executable, Path(__file__).with_name("beside_peers.py"), tmp_path]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    for order in (["strop", *PEERS], [*PEERS, "strop"]):
        assert str(tmp_path / "site") in output_of(*script, *order, env=environment)
