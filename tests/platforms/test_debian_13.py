"""`make demo` on a system that has nothing installed."""

import subprocess

import pytest
from testing.command import ROOT, output_of
from testing.places import CACHE

pytestmark = pytest.mark.full

COUNT_ROUTINES = "tests/platforms/count-routines.sh"
CALL_IT_UBUNTU = r"""
cat >/etc/os-release <<END
NAME="Ubuntu"
ID=ubuntu
ID_LIKE=debian
VERSION_ID="24.04"
VERSION_CODENAME=noble
END
"""


def output_in_debian_13(command):
    script = [ROOT / "scripts/in-debian-13.sh", CACHE / "debian-13", command]
    result = subprocess.run(script, capture_output=True, text=True, check=False)
    if result.returncode == 77:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]
    return result.stdout


def test_the_demo_in_a_bare_debian_13(strop):
    output = output_in_debian_13(
        f"make demo; qemu-system-arm --version; {COUNT_ROUTINES} build/release/strop"
    )
    assert "Building XNNPACK" in output
    assert "built by gcc 14" in output and "emulator version 10" in output

    counts_here = output_of(ROOT / COUNT_ROUTINES, strop.program)
    assert all(f"cortex-{core} multiply" in counts_here for core in ["m0plus", "m4", "m55"])
    assert output.endswith(counts_here)


def test_the_demo_where_that_system_calls_itself_ubuntu():
    output = output_in_debian_13(CALL_IT_UBUNTU + "make demo")
    (line,) = (line for line in output.splitlines() if "XNNPACK" in line)
    assert "without XNNPACK" in line and "XNNPACK_SOURCE_DIR" in line and "4ea82e5" in line
    assert "Installing with apt-get" in output and "counted under QEMU" in output
