import os
from pathlib import Path

import pytest
from testing.command import ROOT, Strop, built_program


@pytest.fixture(scope="session")
def strop():
    return built_program()


@pytest.fixture(scope="session")
def sanitized():
    """The program under ASan and UBSan. The fuzzers lie beside it."""
    program = ROOT / "build/sanitize/strop"
    if not program.exists():
        pytest.skip("needs `make sanitize`")
    return Strop(program)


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
