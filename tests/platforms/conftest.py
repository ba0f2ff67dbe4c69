import os
import subprocess
from pathlib import Path

import pytest
from testing.platforms import PROGRAMS, RUNNERS, WINE, launcher_for


@pytest.fixture(scope="session")
def wine():
    """Keeps wine's services up, since they would hold the pipes of the test that started them."""
    Path(WINE["WINEPREFIX"]).mkdir(parents=True, exist_ok=True)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "check": False}
    subprocess.run(["wineserver", "--persistent=60"], env=os.environ | WINE, **quiet)
    subprocess.run([*RUNNERS["windows"], "wineboot"], **quiet)


@pytest.fixture(scope="session")
def windows(wine, tmp_path_factory):
    """The program from `make windows`."""
    return launcher_for("windows", PROGRAMS["windows"], tmp_path_factory.mktemp("windows"))


@pytest.fixture(params=["windows"])
def platform(request):
    return request.param


@pytest.fixture
def other(platform, request):
    """Each cross-built program in turn."""
    return request.getfixturevalue(platform)
