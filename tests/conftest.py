import os
from pathlib import Path

import pytest
from testing.command import ROOT, built_program


@pytest.fixture(scope="session")
def strop():
    return built_program()


@pytest.fixture(scope="session")
def shared():
    """The folder of public models and test files, which is not part of the project."""
    folder = Path(os.environ.get("STROP_SHARED", ROOT.parent / "shared"))
    if not (folder / "models").is_dir():
        pytest.skip(f"needs the public models in {folder}")
    return folder


@pytest.fixture(scope="session")
def browser():
    from testing.browser import chromium

    with chromium() as opened:
        yield opened
