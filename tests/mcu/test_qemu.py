"""Figures must not depend on the version of QEMU, nor change in silence where it has no plugins."""

import os
import shutil
import subprocess

import pytest
from testing.command import CORES, ROOT, output_of
from testing.examples import INT8_MODEL, TORCH_MODEL
from testing.places import CACHE


def first_in_path(folder):
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


@pytest.fixture(scope="module")
def qemu_10():
    prefix = CACHE / "qemu-10"
    command = [ROOT / "scripts/fetch-qemu.sh", prefix]
    fetched = subprocess.run(command, capture_output=True, text=True, check=False)
    if fetched.returncode == 2:
        pytest.skip(fetched.stderr)
    assert fetched.returncode == 0, fetched.stderr
    assert "version 10." in output_of(prefix / "bin/qemu-system-arm", "--version")
    return first_in_path(prefix / "bin")


@pytest.mark.full
def test_qemu_10_gives_the_same_figures(strop, qemu_10):
    command = [
        "bench",
        INT8_MODEL,
        TORCH_MODEL,
        *(f"--target={name}" for name in CORES if name != "portable"),
    ]
    report = strop.json(*command, env=qemu_10)
    assert report == strop.json(*command)
    assert all("instructions that ran" in result["cycle_method"] for result in report["results"])
    assert "cortex-m4 works" in strop("doctor", env=qemu_10).stdout


@pytest.fixture
def qemu_without_plugins(tmp_path):
    """The real QEMU, which is handed a file that it cannot load in each plugin's place."""
    wrapper = tmp_path / "qemu-system-arm"
    wrapper.write_text(
        '#!/bin/sh\nfor plugin in ./*.so; do [ -e "$plugin" ] && : >"$plugin"; done\n'
        f'exec {shutil.which("qemu-system-arm")} "$@"\n'
    )
    wrapper.chmod(0o755)
    return first_in_path(tmp_path)


def test_a_refused_plugin_is_never_passed_over(strop, qemu_without_plugins, tmp_path):
    options = {"env": qemu_without_plugins, "cwd": tmp_path}
    diagnosis = strop("doctor", **options).stdout
    assert "cortex-m4 works" not in diagnosis
    assert "Could not load plugin" in diagnosis

    command = ["bench", INT8_MODEL, "--target", "cortex-m4"]
    rough = strop(*command, **options)
    assert "only rough" in rough.stderr
    assert "refused strop's plugin" in rough.stdout
    assert "too rough to judge --max-ms" in strop.error(*command, "--max-ms", 1000, **options)
