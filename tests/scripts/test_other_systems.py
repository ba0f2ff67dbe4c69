"""What the build's scripts say where Debian's packages cannot be had."""

import os
import shutil

import pytest
from testing.command import ROOT, output_of


@pytest.fixture
def without_apt(tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ["bash", "dirname", "grep", "realpath"]:
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    return {"PATH": str(tmp_path / "bin")}


def test_a_system_without_apt_gets_the_names_of_the_packages(without_apt):
    said = output_of(ROOT / "scripts/install-packages.sh", "build", "test", env=without_apt)
    assert {"cmake", "libfmt-dev", "qemu-system-riscv"} <= set(said.split()) and "|" not in said


def test_xnnpack_is_left_out_in_one_line(without_apt, tmp_path):
    empty_mirror = os.environ | {"DEBIAN_MIRROR": (tmp_path / "bin").as_uri()}
    for environment in (without_apt, empty_mirror):
        script = [ROOT / "scripts/build-xnnpack.sh", tmp_path / "xnnpack"]
        (line,) = output_of(*script, env=environment).splitlines()
        assert "without XNNPACK" in line and "XNNPACK_SOURCE_DIR" in line and "4ea82e5" in line
        assert [path.name for path in tmp_path.iterdir()] == ["bin"]
